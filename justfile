peers := home_directory() / ".cache/latchwork-peers/bin"
train := "target/release/latchwork-train"
evaluation_sets := "patterns/testset.jsonl patterns/hard.jsonl syntcomp/small.jsonl"

# The modules that the scripts under benches/ share
export PYTHONPATH := justfile_directory() / "benches/common"

# List the recipes
default:
    @just --list --unsorted

# Build the three programs into target/release
build:
    cargo build --release

# Run the tests, after installing Yosys, OpenMPI, Z3 and NuSMV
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

# Time every command and the main library calls, at a usual size and at ten times that
bench-scaling: build z3
    PATH="$PWD/target/z3/bin:$PATH" benches/scaling/scaling.py target/release
    cargo bench --bench library

# Install the committed programs from git and from packages, and run the examples as another crate
check-install *args:
    benches/check-install {{args}}

# Fuzz a reader (aiger, formula, smv_output, sygus, table or tlsf); needs `cargo install cargo-fuzz`
fuzz target seconds="600":
    mkdir -p fuzz/corpus/{{target}}
    cargo fuzz run --sanitizer none {{target}} fuzz/corpus/{{target}} fuzz/seeds/{{target}} -- \
        -dict=fuzz/seeds/{{target}}.dict -max_len=2048 -timeout=30 -max_total_time={{seconds}}

# Time the checker beside Spot and NuSMV, on a batch file or on random work
bench-peers *args: build install-peers
    PATH="{{peers}}:$PATH" benches/checking/bench_peers.py --latchwork target/release/latchwork {{args}}

# Time proofs of large designs, and of the circuits in further lists, beside ABC (Debian's berkeley-abc) and rIC3
bench-hardware *args: build
    benches/install-ric3
    cargo run --quiet --example print-designs > target/designs.jsonl
    PATH="{{peers}}:$PATH" benches/checking/bench_hardware.py --latchwork target/release/latchwork target/designs.jsonl {{args}}

# Run Latchwork and ltlsynt side by side on one list of instances or, given DATA, on all sets: tables by family and plots
bench-synthesis dir *args:
    {{just_executable()}} {{ if path_exists(dir / "syntcomp") == "true" { "bench-sets" } else { "bench-set" } }} {{dir}} {{args}}

[private]
bench-sets data *args: \
        (bench-set data / "syntcomp" "--modes proved --out=target/bench-synthesis/syntcomp" args) \
        (bench-set data / "reference" "--modes proved --out=target/bench-synthesis/reference --min-size=20 --timeout=3" args) \
        (bench-set "fixtures/designs" "--modes proved --out=target/bench-synthesis/designs --timeout=4" args) \
        (bench-set "benches/synthesis/families" "--modes proved --out=target/bench-synthesis/families --timeout=10" args)

[private]
bench-set dir *args: build install-peers
    test -d target/python/matplotlib || python3 -m pip install --quiet --target target/python matplotlib
    PATH="{{peers}}:$PATH" PYTHONPATH="$PYTHONPATH:target/python" benches/synthesis/synthesis.py --latchwork target/release/latchwork {{dir}} {{args}}

# Run Latchwork and ltlfsynt side by side on the finite-trace instances of DIR/instances.jsonl
bench-finite dir *args: build install-peers
    PATH="{{peers}}:$PATH" benches/synthesis/finite.py --latchwork target/release/latchwork {{dir}} {{args}}

# Compare finite-trace synthesis on random formulas with ltlfsynt and with a step-by-step evaluator
crosscheck-finite *args: build install-peers
    PATH="{{peers}}:$PATH" benches/synthesis/crosscheck_finite.py --latchwork target/release/latchwork {{args}}

# Measure `explain` on the unrealizable records of a list; with --confirm, ltlsynt checks its claims
bench-explain records *args: build install-peers
    PATH="{{peers}}:$PATH" benches/synthesis/explain.py --latchwork target/release/latchwork {{records}} {{args}}

# Run latchwork-sygus and cvc5 side by side on the SyGuS problems under DIR, by track
bench-sygus dir *args: build z3 install-peers
    PATH="{{peers}}:$PATH" benches/sygus/sygus_bench.py {{dir}} {{args}}

# Compare the checker's verdicts with those of Spot, NuSMV and ABC on random formulas and circuits
crosscheck *args: build install-peers
    PATH="{{peers}}:$PATH" benches/checking/crosscheck.py --latchwork target/release/latchwork {{args}}

# Check every circuit under DIR/realizable and DIR/unrealizable against the TLSF file beside it
check-reference dir *args: build
    benches/checking/check_reference.py --latchwork target/release/latchwork {{dir}} {{args}}

# Read every TLSF instance of a list, and compare it with the recorded formula
check-tlsf list *args: build install-peers
    PATH="{{peers}}:$PATH" benches/specs/check_tlsf.py --latchwork target/release/latchwork {{list}} {{args}}

# Build the DATA folder that `paper`, `model` and the benchmarks need, from public repositories
data out="target/data" *args: build
    benches/data/build_data.py {{quote(out)}} {{args}}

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

# Train the shipped model from DATA/patterns, in about ten hours of one core; it resumes if stopped
model data out="target/model": (pool-model data out) (grammar-model data out)
    cp {{out}}/8-expert/model.safetensors crates/latchwork/model/

[private]
pool-model data out: (split data out) && (stage data out "1-start") (stage data out "2-supervised" "1-start") (stage data out "3-expert" "2-supervised")
    {{just_executable()}} label {{data}} {{out}}/rich.jsonl --seed 11 --count 19687 --large-share 0.23808
    {{just_executable()}} label {{data}} {{out}}/varied.jsonl --seed 12 --count 47816 --no-quota --teacher-timeout 0.25 --varied
    {{just_executable()}} label {{data}} {{out}}/plain.jsonl --seed 13 --count 66826 --no-quota --teacher-timeout 0.25

[private]
grammar-model data out:
    #!/usr/bin/env bash
    set -euo pipefail
    for n in $(seq 2 16); do target/release/latchwork convert fixtures/arbiter.tlsf -p n=$n --to json; done > {{out}}/arbiters.jsonl
    excluded="{{prepend('--exclude=' + data + '/', evaluation_sets)}} --exclude {{out}}/timeouts.jsonl --exclude {{out}}/arbiters.jsonl"
    if [ -e {{data}}/patterns/novel.jsonl ]; then excluded+=" --exclude {{data}}/patterns/novel.jsonl"; fi
    pool="--patterns {{data}}/patterns/pool.json" quick="--teacher-timeout 0.1 --shrink-work 800"
    generate() { {{train}} generate --out {{out}}/$1.jsonl --seed $2 --count $3 "${@:4}" $excluded; }
    generate pool-1 11 25000 $pool --no-quota --teacher-timeout 0.25
    generate pool-2 14 70000 $pool --no-quota $quick
    generate varied-1 12 6000 $pool --varied --no-quota --teacher-timeout 0.25
    generate varied-2 15 10000 $pool --varied --quota each-size=0.001 $quick
    generate grammar 22 15000 --grammar --no-quota $quick
    generate forced-1 23 66000 --circuit-first --no-quota $quick
    generate forced-2 24 60000 --circuit-first --no-quota $quick
    generate refuting 25 45000 --grammar --refuting --quota counter-strategies=0.2 --quota wide=0.03 --quota moore=0.03 $quick
    generate monitors 27 26689 --monitors --no-quota $quick
    # The arguments are the plan, the run that it continues, and the data sets. One that is listed twice is drawn twice as often.
    stage() {
        {{train}} run crates/latchwork/model/$1.toml --out {{out}}/$1 --from {{out}}/$2 --open {{out}}/open.jsonl $excluded \
            $(printf -- '--data={{out}}/%s.jsonl ' "${@:3}")
    }
    all="forced-1 forced-2 grammar refuting refuting pool-1 pool-2 varied-1 varied-2"
    stage 4-runs 3-expert forced-1 grammar pool-1 pool-1 varied-1 varied-1
    stage 5-supervised 4-runs $all
    stage 6-expert 5-supervised $all
    stage 7-monitors 6-expert/model.safetensors $all monitors
    stage 8-expert 7-monitors $all monitors

# Rerun the paper's tables and figures into OUT/report.html: `small` takes 75 minutes of one core, `paper` a GPU
paper data scale="small" device="cpu" models="ht t5" out=("target/paper-" + scale): (split data out)
    {{just_executable()}} label {{data}} {{out}}/train.jsonl --seed 13 --no-quota --teacher-timeout 0.25 \
        --count {{ if scale == "paper" { "200000" } else { "30000" } }}
    cargo build --release {{ if device == "cuda" { "--features latchwork-train/cuda" } else { "" } }}
    for model in {{models}}; do {{train}} study fixtures/studies/$model-{{scale}}.toml --device {{device}} --out {{out}}/$model \
        --data {{out}}/train.jsonl --open {{out}}/open.jsonl \
        --test {{data}}/patterns/testset.jsonl --test {{data}}/syntcomp/small.jsonl --test {{out}}/timeouts.jsonl || exit; done
    {{train}} report {{prepend(out + '/', models)}} > {{out}}/report.html

# Compare supervised training with feedback when the teacher is ltlsynt, as OUT/report.html; docs/paper.md lists the studies
paper-teacher data study="ht-arbitrary" device="cpu" out=("target/" + study): (split data out) install-peers
    {{just_executable()}} label {{data}} {{out}}/own.jsonl --no-quota \
        {{ if study == "ht-arbitrary" { "--seed 11 --count 16000 --teacher-timeout 0.25" } else { "--seed 14 --count 70000 --teacher-timeout 0.1" } }}
    test -s {{out}}/train.jsonl || PATH="{{peers}}:$PATH" benches/models/relabel.py {{out}}/own.jsonl > {{out}}/train.jsonl
    cargo build --release {{ if device == "cuda" { "--features latchwork-train/cuda" } else { "" } }}
    {{train}} study fixtures/studies/{{study}}.toml --device {{device}} --out {{out}}/study --data {{out}}/train.jsonl --open {{out}}/open.jsonl \
        --test {{data}}/patterns/testset.jsonl --test {{data}}/syntcomp/small.jsonl --test {{out}}/timeouts.jsonl
    {{train}} report {{out}}/study > {{out}}/report.html

# Do the next piece of the work on a GPU, in under ten minutes after the build: tests, data, timings, then a study of each model at full size
gpu data out="target/gpu": (split data out) torch
    #!/usr/bin/env bash
    set -euo pipefail
    cargo build --release --bins --examples --features latchwork-train/cuda
    cargo test -p latchwork-models --features cuda --no-run
    # Runs a piece that is not done yet, and then ends the recipe. Training saves itself when the time is up.
    piece() {
        [ -e {{out}}/$1.done ] && return
        local name=$1 status=0; shift
        timeout --kill-after 45 540 "$@" | tee -a {{out}}/$name.log || status=$?
        case $status in 0) touch {{out}}/$name.done ;; 124 | 137) ;; *) exit $status ;; esac
        echo "Call the recipe again to go on."
        exit
    }
    piece tests cargo test -p latchwork-models --features cuda
    piece data {{just_executable()}} label {{data}} {{out}}/train.jsonl --seed 13 --no-quota --teacher-timeout 0.25 --count 95000
    for preset in small paper; do
        piece speed-$preset target/torch/bin/python benches/models/bench_torch.py {{out}}/train.jsonl \
            --speed target/release/examples/speed --device cuda --preset $preset --batch 256
    done
    for model in t5 ht; do
        piece $model {{train}} study fixtures/studies/$model-gpu.toml --device cuda --out {{out}}/$model \
            --data {{out}}/train.jsonl --open {{out}}/open.jsonl \
            --test {{data}}/patterns/testset.jsonl --test {{data}}/syntcomp/small.jsonl --test {{out}}/timeouts.jsonl
    done
    {{train}} report {{out}}/ht {{out}}/t5 > {{out}}/report.html
    echo "All is done; see {{out}}/report.html."

# Train two small models, with and without the patterns that occur in the competition's small specifications
unseen data out="target/unseen": (split data out)
    {{just_executable()}} label {{data}} {{out}}/seen.jsonl --seed 13 --count 8000 --no-quota --teacher-timeout 0.25
    {{just_executable()}} label {{data}} {{out}}/unseen.jsonl --seed 13 --count 8000 --no-quota --teacher-timeout 0.25 \
        --unseen {{data}}/syntcomp/small.jsonl
    for set in seen unseen; do {{train}} run fixtures/plans/supervised.toml --data {{out}}/$set.jsonl --out {{out}}/$set \
        --exclude {{data}}/syntcomp/small.jsonl && {{train}} eval {{data}}/syntcomp/small.jsonl --model {{out}}/$set || exit; done

# Time training and beam search beside the same model in PyTorch, on labelled records
bench-torch records *args: torch
    cargo build --release --examples
    target/torch/bin/python benches/models/bench_torch.py {{records}} --speed target/release/examples/speed {{args}}

# Compare T5's tokens, logits, loss and gradients with Hugging Face's, on a model from the hub
check-t5 model="google-t5/t5-small": torch
    target/torch/bin/python benches/models/t5_reference.py target/t5/{{model}} --model {{model}}
    T5_REFERENCE="$PWD/target/t5/{{model}}" cargo test --workspace --lib hugging_faces -- --nocapture

# Train the packed T5 of a run's folder beside Hugging Face's, and print both learning curves
check-t5-learning records model: torch
    cargo build --release --examples
    target/torch/bin/python benches/models/t5_learning.py {{records}} {{model}} --speed target/release/examples/speed

[private]
torch:
    python3 -m venv --system-site-packages target/torch
    target/torch/bin/pip install --quiet torch transformers

# The first 3,000 of Strix's timeouts are open problems, and the rest is for evaluation.
[private]
split data out: build
    mkdir -p {{out}}
    head -n 3000 {{data}}/patterns/strix-timeouts.jsonl > {{out}}/open.jsonl
    tail -n +3001 {{data}}/patterns/strix-timeouts.jsonl > {{out}}/timeouts.jsonl

[private]
label data file *args:
    {{train}} generate --patterns {{data}}/patterns/pool.json --out {{file}} {{args}} \
        {{prepend('--exclude=' + data + '/', evaluation_sets + ' patterns/strix-timeouts.jsonl')}}

[private]
stage data out plan origin="":
    {{train}} run crates/latchwork/model/{{plan}}.toml --out {{out}}/{{plan}} {{prepend('--from=' + out + '/', origin)}} \
        {{prepend('--data=' + out + '/', 'rich.jsonl varied.jsonl plain.jsonl')}} --open {{out}}/open.jsonl \
        {{prepend('--exclude=' + data + '/', evaluation_sets)}} --exclude {{out}}/timeouts.jsonl

# Make the shipped SyGuS guidance from SMT-LIB files and the SyGuS competition's problems. Run it again to resume
train-sygus SMT_DIR SYGUS_DIR: z3
    cargo build --release -p latchwork-sygus-cli
    target/release/latchwork-sygus generate {{SMT_DIR}} --random 900 --min-size 9 --mix-heights --timeout 0.4 --out runs/sygus/problems
    target/release/latchwork-sygus train --out runs/sygus --iterations 2 --work 0.06 --teacher 0.25 --trees 50 \
        $(benches/sygus/sygus_bench.py runs/sygus/problems/train --sample 200 --list) \
        $(benches/sygus/sygus_bench.py {{SYGUS_DIR}} --skip 40 --sample 140 --list | grep -v -e /euphony/ -e /bv-conditional-inverses/) \
        $(benches/sygus/sygus_bench.py {{SYGUS_DIR}} --sample 20 --list | sed 's/^/--held-out=/')
    cp runs/sygus/guidance.json crates/sygus/guidance.json
