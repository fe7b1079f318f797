#!/usr/bin/env bash
# Builds and runs the fuzzer; see README.md. Usage: tests/fuzz/run.sh [SECONDS [SHAPE...]]
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD
build=$root/build/fuzz
seconds=${1:-1200}
shapes=("${@:2}")
((${#shapes[@]})) || shapes=(events gct mlpd sgen)

# Longer inputs reach little more code, and take longer to run.
declare -A max_bytes=([events]=49152 [gct]=24576 [mlpd]=12288 [sgen]=6144)

# These tests write small traces with one feature each, such as a leak or a faulty step.
seed_tests=(allocs calls check_design_tables check_designs check_model check_random check_rules
    check_walks cpu heap_diff heap_leaks heap_roots leak_damage life_designs life_events mlpd_files
    pause_explanations pause_findings pauses pauses_steps report sgen_files sites survivors)

record() {
    "$build/plain/gctrail" record -o "$1.gct" "${@:2}" >/dev/null
}

make_traces() {
    local gctrail=$build/plain/gctrail tests=("${seed_tests[@]/#/$root/tests/cli/test_}") dialect
    GCT_BUILD=$build/plain PYTHONDONTWRITEBYTECODE=1 \
        pytest-3 -q -p no:cacheprovider --basetemp tests "${tests[@]/%/.py}"
    cp "$root"/tests/fixtures/{gct,culprits}/*.zst "$root"/tests/fixtures/mlpd/*.mlpd .
    record example --level objects --order exact -- "$build/plain/example-collector" --steps 300
    mcs -out:trees.exe "$root/examples/binary-trees.cs"
    record mono-heap --level objects --stacks all --heap=exit -- mono trees.exe 4
    record mono-calls --calls -- mono trees.exe 4
    record mono-cpu --cpu=1000 --heap=major -- mono trees.exe 14
    for dialect in 2012 3.0.4 3.0.7 2013 3.4 2014 4.0 4.2 4.4 v1 v2; do
        "$gctrail" convert example.gct --to "sgen-$dialect" -o "$dialect.bin" 2>/dev/null
    done
}

make_seeds() {
    cmake -G Ninja -S "$root" -B "$build/plain"
    cmake --build "$build/plain" --target gctrail example-collector scripted-events make-seeds \
        mono-profiler-gctrail
    rm -rf "$build/traces"
    mkdir "$build/traces"
    (cd "$build/traces" && make_traces)
    find "$build/traces" -type f \( -size -1500k -o ! -path '*/traces/tests/*' \) -print0 |
        sort -z | xargs -0 "$build/plain/tests/make-seeds" "$build/corpus"
    rm -r "$build/traces"
}

[[ -d $build/corpus ]] || make_seeds
cmake -G Ninja -S . -B "$build/clang" -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_BUILD_TYPE=Fuzz -DGCT_SANITIZE=address,undefined \
    -DCMAKE_C_FLAGS='-O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=fuzzer-no-link'
cmake --build "$build/clang" --target fuzzer

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
for shape in "${shapes[@]}"; do
    mkdir -p "$build/findings/$shape"
    # GLib's own allocator would hide its blocks from ASan.
    G_SLICE=always-malloc GCT_FUZZ_SHAPE=$shape "$build/clang/tests/fuzzer" \
        -max_total_time="$seconds" -max_len="${max_bytes[$shape]}" -timeout=20 -malloc_limit_mb=128 \
        -entropic_scale_per_exec_time=1 -entropic_feature_frequency_threshold=8 -print_final_stats=1 \
        -artifact_prefix="$build/findings/$shape/" "$build/corpus/$shape"
done
