peers := home_directory() / ".cache/latchwork-peers/bin"

# List the recipes
default:
    @just --list --unsorted

# Build the three programs into target/release
build:
    cargo build --release

# Run the tests, after installing Yosys, Z3 and NuSMV
test *args:
    .ci/test {{args}}

# Run everything that CI runs
ci:
    .ci/run

# Install Z3 under target/z3, for the SyGuS solver
z3:
    benches/install-z3

# Install Spot, NuSMV, Z3 and cvc5 for the comparisons
install-peers:
    benches/install-peers

# Measure the checker's throughput
bench *args:
    cargo bench --bench verifier -- {{args}}

# Time the checker beside Spot and NuSMV, on a batch file or on random work
bench-peers *args: build install-peers
    PATH="{{peers}}:$PATH" benches/bench_peers.py --latchwork target/release/latchwork {{args}}

# Run Latchwork and ltlsynt side by side on DIR/instances.jsonl or a list of records: a table by family and two plots
bench-synthesis dir *args: build install-peers
    test -d target/python/matplotlib || python3 -m pip install --quiet --target target/python matplotlib
    PATH="{{peers}}:$PATH" PYTHONPATH=target/python benches/synthesis.py --latchwork target/release/latchwork {{dir}} {{args}}

# Run latchwork-sygus and cvc5 side by side on the SyGuS problems under DIR, by track
bench-sygus dir *args: build z3 install-peers
    PATH="{{peers}}:$PATH" benches/sygus_bench.py {{dir}} {{args}}

# Compare the checker's verdicts with Spot's and NuSMV's on random formulas and circuits
crosscheck *args: build install-peers
    PATH="{{peers}}:$PATH" benches/crosscheck.py --latchwork target/release/latchwork {{args}}

# Check every circuit under DIR/realizable and DIR/unrealizable against the TLSF file beside it
check-reference dir *args: build
    benches/check_reference.py --latchwork target/release/latchwork {{dir}} {{args}}

# Read every TLSF instance of a list, and compare it with the recorded formula
check-tlsf list *args: build install-peers
    PATH="{{peers}}:$PATH" benches/check_tlsf.py --latchwork target/release/latchwork {{list}} {{args}}
