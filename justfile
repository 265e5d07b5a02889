peers := home_directory() / ".cache/latchwork-peers/bin"
train := "target/release/latchwork-train"
evaluation_sets := "patterns/testset.jsonl patterns/hard.jsonl patterns/strix-timeouts.jsonl syntcomp/small.jsonl"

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

# Run the whole loop in a few minutes on the built-in patterns: generate, train, reinforce, evaluate
demo-loop out="target/demo": build
    mkdir -p {{out}}
    {{train}} generate --seed 1 --count 300 --large-share 0 --out {{out}}/test.jsonl
    {{train}} generate --seed 2 --count 3000 --large-share 0 --max-size 8 --exclude {{out}}/test.jsonl --out {{out}}/train.jsonl
    {{train}} run fixtures/plans/supervised.toml --data {{out}}/train.jsonl --exclude {{out}}/test.jsonl --out {{out}}/supervised
    {{train}} run fixtures/plans/reinforce.toml --data {{out}}/train.jsonl --exclude {{out}}/test.jsonl --from {{out}}/supervised --out {{out}}/reinforced
    @echo "The most common circuits, then the model before and after reinforcement:"
    {{train}} eval {{out}}/test.jsonl --common {{out}}/train.jsonl
    {{train}} eval {{out}}/test.jsonl --model {{out}}/supervised
    {{train}} eval {{out}}/test.jsonl --model {{out}}/reinforced

# Train the shipped model from DATA/patterns/pool.json, in about 45 minutes of one core; it resumes if stopped
model data out="target/model": build && (stage data out "1-start") (stage data out "2-supervised" "1-start") (stage data out "3-reinforce" "2-supervised") (ship out)
    mkdir -p {{out}}
    {{train}} generate --patterns {{data}}/patterns/pool.json --seed 1 --count 56444 --large-share 0 --max-size 8 \
        {{prepend('--exclude=' + data + '/', evaluation_sets)}} --out {{out}}/train.jsonl

# Train as `model` does, then measure pass@k beside supervision alone at equal compute and the most common circuits
model-figures data out="target/model": (model data out) (stage data out "3-baseline" "2-supervised")
    for proposer in "--model {{out}}/3-reinforce" "--model {{out}}/3-baseline" "--common {{out}}/train.jsonl"; do echo "$proposer"; \
        {{train}} eval $proposer {{data}}/patterns/testset.jsonl {{data}}/patterns/hard.jsonl {{data}}/syntcomp/small.jsonl || exit; done

[private]
stage data out plan origin="":
    {{train}} run crates/latchwork/model/{{plan}}.toml --data {{out}}/train.jsonl --out {{out}}/{{plan}} \
        {{prepend('--exclude=' + data + '/', evaluation_sets)}} {{prepend('--from=' + out + '/', origin)}}

[private]
ship out:
    cp {{out}}/3-reinforce/model.safetensors crates/latchwork/model/

# Make the shipped SyGuS guidance from SMT-LIB files and the SyGuS competition's problems
train-sygus SMT_DIR SYGUS_DIR: z3
    cargo build --release -p latchwork-sygus-cli
    test -d runs/sygus/problems || target/release/latchwork-sygus generate {{SMT_DIR}} --mix-heights --out runs/sygus/problems
    target/release/latchwork-sygus train runs/sygus/problems/train --held-out runs/sygus/problems/test \
        $(benches/sygus_bench.py {{SYGUS_DIR}} --skip 40 --sample 200 --list | xargs -I% find % -size -5 | xargs grep -l 'set-logic LIA') \
        --out runs/sygus --iterations 4 --timeout 0.4
    cp runs/sygus/guidance.json crates/sygus/guidance.json
