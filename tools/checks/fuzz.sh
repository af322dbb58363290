#!/usr/bin/env bash
# Fuzzes warptune's parsers with libFuzzer, under ASan and UBSan, one at a time.
#   tools/checks/fuzz.sh [SECONDS [TARGET...]]   default: 180 seconds for each target in tests/fuzz/targets.cpp
# It needs clang and its runtime (Debian: clang libclang-rt-dev), and what `./run test` installs.
# Corpora, logs and findings stay in build-fuzz/runs/, and the next run goes on from the corpora. A finding is a
# crash, a leak, an exception other than InputError, a broken promise, or an input that takes a minute or 2 GiB.
# To see one again:
#   build-fuzz/tests/fuzz/fuzzer --target=TARGET build-fuzz/runs/TARGET-crash-...
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
seconds=${1:-180} fuzzer=build-fuzz/tests/fuzz/fuzzer runs=build-fuzz/runs

[[ -f build-fuzz/build.ninja ]] || cmake --preset fuzz >&2
cmake --build build-fuzz --target fuzzer >&2
# The seeds are compiled by NVRTC, which leaks.
ASAN_OPTIONS=detect_leaks=0 "$fuzzer" --seeds "$runs/corpus"
targets=("${@:2}")
((${#targets[@]} > 0)) || mapfile -t targets < <(ls "$runs/corpus")

status=0 TIMEFORMAT='%0U'
for target in "${targets[@]}"; do
    log=$runs/$target.log result='nothing found'
    if ! cpu_s=$({ time "$fuzzer" "--target=$target" -max_total_time="$seconds" -max_len=8192 -timeout=60 \
        -print_final_stats=1 -artifact_prefix="$runs/$target-" "$runs/corpus/$target" &>"$log"; } 2>&1); then
        result="see $log" status=1
    fi
    executions=$(awk '/number_of_executed_units/ { print $2 }' "$log")
    echo "$target: $executions executions in $cpu_s s of CPU; $result"
done
exit "$status"
