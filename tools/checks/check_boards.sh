#!/usr/bin/env bash
# Checks what can be checked of old and Arm boards without one, on x86-64 Debian or Ubuntu with micromamba.
#   tools/checks/check_boards.sh build/warptune [STEP...]
# The steps, all by default:
#   nvrtc    compiles a sample of each template and rewritten case with NVRTC 10.2, 11.8 and 12.9
#   tune     tunes each at a small size with the same three, on the test driver (./run test builds it)
#   headers  compiles the public headers with gcc 7.5
#   probe    runs the tests of assembling the address probe with NVRTC 11.1, 11.8, 12.0 and 12.9
#   jammy    compiles every file with Ubuntu 22.04's g++ 11, nlohmann/json, fmt, Boost and GoogleTest
#   sqlite   runs the db/ tests and the command with SQLite 3.22
#   aarch64  runs the core/, search/ and db/ tests under qemu, the last with the preloaded library
# Toolchains and builds (about 4 GB) are kept in $WARPTUNE_BOARDS, by default build-boards/.
set -euo pipefail

if [[ ! -x ${1:-} ]]; then
    echo "usage: $0 PATH/TO/warptune [nvrtc|tune|headers|probe|jammy|sqlite|aarch64]..." >&2
    exit 2
fi
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=cmake/packages.sh
source "$root/cmake/packages.sh"
warptune=$(realpath "$1")
kept=$(realpath -m "${WARPTUNE_BOARDS:-$root/build-boards}")
variants=${WARPTUNE_BOARDS_VARIANTS:-16}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export WARPTUNE_CACHE=$scratch/cache WARPTUNE_LOCK_DIR=$scratch RC_PARAMS=seed=1
unset WARPTUNE_LIBNVRTC WARPTUNE_PTX_ONLY

# Version, conda-forge's package, architecture. The x86 build of 10.2 has no compute_62.
toolkits=("10.2 cudatoolkit=10.2.89 61" "11.8 cudatoolkit=11.8.0 62" "12.9 cuda-nvrtc=12.9 87")
cases=$root/tests/cases/slow
# lookup.cu has its sizes as macros.
declare -A small_sizes=(
    [gather]="cols=48,rows=20,levels=16" [indexed]="rows=64,length=16,count=4096"
    [pitched]="width=40,height=12,depth=3" [records]="n=100" [strided]="n=2000"
    [indexed_add]="rows=256,length=8" [volume_bump]="w=32,h=16,d=8"
    [orders]="n=256" [strided_sum]="n=2000")

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# fetch FOLDER MICROMAMBA_ARGUMENT...
fetch() {
    [[ ! -f $kept/$1/complete ]] || return 0
    command -v micromamba >/dev/null || fail "this needs micromamba: https://mamba.readthedocs.io"
    echo "Installing $1 in $kept" >&2
    micromamba create --yes --quiet --prefix "$kept/$1" --override-channels --channel conda-forge "${@:2}" >&2
    touch "$kept/$1/complete"
}

# json_says FILE EXPRESSION: prints the value of a Python expression of the file's contents, `j`.
json_says() {
    python3 -c "import json, os, sys; j = json.load(sys.stdin); print($2)" <"$1"
}

# Calls `FUNCTION VERSION ARCH PROBLEM` for each toolkit and problem, with that toolkit's NVRTC in force.
for_toolkits_and_problems() {
    local toolkit version package arch folder problem
    for toolkit in "${toolkits[@]}"; do
        read -r version package arch <<<"$toolkit"
        fetch "nvrtc-$version" --no-deps "$package"
        folder=$kept/nvrtc-$version/lib
        for problem in "$root"/kernel_templates/*/problem.toml "$cases"/*.toml; do
            [[ $problem == "$cases"/* ]] || problem=$(basename "$(dirname "$problem")")
            printf 'NVRTC %s, sm_%s, %s: ' "$version" "$arch" "${problem##*/}"
            WARPTUNE_LIBNVRTC=$(compgen -G "$folder/libnvrtc.so.*" | head -n 1) LD_LIBRARY_PATH=$folder \
                "$1" "$version" "$arch" "$problem"
        done
    done
}

compile_sample() {
    local result=$scratch/check.json
    "$warptune" check "$3" --arch "sm_$2" --budget "$variants" --json >"$result"
    json_says "$result" "'{compiled} compiled, {failed} failed, {skipped} past a limit, of {space:.3g}'.format(**j)"
    [[ $(json_says "$result" "j['failed'] == 0 and j['compiled'] > 1") == True ]] ||
        fail "$(json_says "$result" "j['failures'][:2] or 'it has no variants'")"
}

tune_small() {
    local result=$scratch/tune.json size=${small_sizes[$(basename "$3" .toml)]:-} driver
    if [[ -z $size ]]; then
        echo "left out, as it has no size small enough to interpret"
        return
    fi
    driver=$(dirname "$warptune")/tests/driver/libwarptune_test_driver.so
    [[ -f $driver ]] || fail "$driver is missing; ./run test builds it"
    WARPTUNE_LIBCUDA=$driver WARPTUNE_PTX_ONLY=1 WARPTUNE_TEST_ARCH=$2 \
        WARPTUNE_TEST_DRIVER_VERSION=$((${1%.*} * 1000 + ${1#*.} * 10)) \
        "$warptune" tune "$3" --size "$size" --budget "$((variants / 2))" \
        --db "$scratch/tuned.db" --json >"$result" 2>"$scratch/log" || fail "$(cat "$scratch/log")"
    json_says "$result" "', '.join(f'{n} {status}' for status, n in j['counts'].items() if n)"
    [[ $(json_says "$result" "j['counts']['ok'] > 1 and all(f['status'] == 'resource_limit' for f in j['failures'])") == True ]] ||
        fail "$(json_says "$result" "j['failures'][:2] or 'it has no variants'")"
}

step_nvrtc() { for_toolkits_and_problems compile_sample; }
step_tune() { for_toolkits_and_problems tune_small; }

step_headers() {
    fetch gcc-7.5 gxx_linux-64=7.5.0
    local tools=$kept/gcc-7.5/bin/x86_64-conda-linux-gnu standard
    local options=(-c -o "$scratch/out.o" -O2 -Wall -Wextra -Wpedantic -Wshadow -Werror "-I$root/db/include")
    "$tools-gcc" --version | sed -n 1p
    "$tools-gcc" -std=c99 "${options[@]}" "$root/examples/c/lookup.c"
    for standard in c++14 c++17; do
        "$tools-g++" "-std=$standard" "${options[@]}" "$root/tests/boards/application.cpp"
    done
    echo "The public headers compile as C99, C++14 and C++17."
}

# build_tests FOLDER "TARGET..." CMAKE_OPTION...
build_tests() {
    local targets
    read -ra targets <<<"$2"
    install_missing "${build_packages[@]}" "${test_packages[@]}"
    cmake -S "$root" --preset dev -B "$kept/$1" -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
        -DWARPTUNE_PCH=OFF --log-level=WARNING "${@:3}" >/dev/null
    cmake --build "$kept/$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${targets[@]}" >&2
}

step_probe() {
    local tests toolkit folder
    tests=$(dirname "$warptune")/tests/explain/explain_test
    [[ -f $tests ]] || fail "$tests is missing; ./run test builds it"
    for toolkit in cudatoolkit=11.1 cudatoolkit=11.8.0 cuda-nvrtc=12.0 cuda-nvrtc=12.9; do
        folder=nvrtc-$(cut -d. -f1,2 <<<"${toolkit#*=}")
        fetch "$folder" --no-deps "$toolkit"
        echo "$folder"
        WARPTUNE_LIBNVRTC=$(compgen -G "$kept/$folder/lib/libnvrtc.so.*" | head -n 1) LD_LIBRARY_PATH=$kept/$folder/lib \
            "$tests" --gtest_brief=1 '--gtest_filter=ProbeCubin.*'
    done
}

# It builds nothing, as only those libraries' headers differ in ways that matter. They come before the system's.
step_jammy() {
    install_missing g++-11 "${build_packages[@]}" "${test_packages[@]}"
    fetch jammy --no-deps nlohmann_json=3.10.5 fmt=8.1.1 boost-cpp=1.74.0 gtest=1.11.0 gmock=1.11.0
    cmake -S "$root" -B "$scratch/jammy" -DCMAKE_CXX_COMPILER=g++-11 -DWARPTUNE_WERROR=ON -DCMAKE_UNITY_BUILD=ON \
        -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
        "-DCMAKE_CXX_FLAGS=-isystem $kept/jammy/include" --log-level=WARNING >/dev/null
    # Files that the build writes are not there.
    json_says "$scratch/jammy/compile_commands.json" \
        "*(c['command'] + ' -fsyntax-only' for c in j if os.path.exists(c['file'])), sep='\n'" |
        xargs --delimiter='\n' --max-args=1 --max-procs="${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" sh -c ||
        fail "some files do not compile"
    echo "Every file compiles with g++ 11, nlohmann/json 3.10.5, fmt 8.1.1, Boost 1.74 and GoogleTest 1.11."
}

step_sqlite() {
    fetch sqlite-3.22 sqlite=3.22.0
    build_tests native db_test
    # Binding at once finds a function that 3.22 lacks, even if no test calls it.
    local old=(env LD_BIND_NOW=1 "LD_LIBRARY_PATH=$kept/sqlite-3.22/lib") program database=$scratch/old.db
    for program in "$kept/native/tests/db/db_test" "$warptune"; do
        [[ $("${old[@]}" ldd "$program") == *sqlite-3.22/lib/libsqlite3* ]] || fail "$program does not load SQLite 3.22"
    done
    "${old[@]}" "$kept/native/tests/db/db_test" --gtest_brief=1

    # The system's SQLite makes the file, as a desktop would before it is copied to a board.
    "$warptune" tune gather --replay --budget 4 --db "$database" >/dev/null
    "${old[@]}" "$warptune" tune gather --replay --budget 8 --seed 1 --db "$database" >/dev/null
    "${old[@]}" "$warptune" query gather --device replay --db "$database" --json >"$scratch/query.json"
    [[ $(json_says "$scratch/query.json" "j['match']") != default ]] || fail "query finds no winner"
    "${old[@]}" "$warptune" export gather --device replay --db "$database" -o "$scratch/tuned.cu"
    echo "tune, query and export work with SQLite 3.22 on a newer SQLite's file."
}

# Unpacks them with package lists of its own, so that the system gains no architecture.
fetch_arm_libraries() {
    local folder=$kept/arm64 package
    [[ ! -f $folder/complete ]] || return 0
    mkdir -p "$folder/lists/partial"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::Lists=$folder/lists"
        -o "Dir::Cache=$folder/cache" -o Dir::State::Status=/dev/null -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    (cd "$folder" && "${apt[@]}" download libsqlite3-dev libsqlite3-0 libfmt-dev 'libfmt[0-9]+$' \
        libgtest-dev libgmock-dev librapidcheck-dev)
    for package in "$folder"/*.deb; do dpkg-deb --extract "$package" "$folder"; done
    touch "$folder/complete"
}

step_aarch64() {
    install_missing g++-aarch64-linux-gnu qemu-user-static
    fetch_arm_libraries
    local libraries=$kept/arm64/usr/lib/aarch64-linux-gnu boost
    # These tests link no Boost, so the host's serves to configure.
    boost=$(compgen -G "/usr/lib/x86_64-linux-gnu/cmake/Boost-*" | head -n 1)
    build_tests aarch64 "core_test search_test db_test warptune_preload" -DCMAKE_SYSTEM_NAME=Linux \
        -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
        -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
        "-DCMAKE_PREFIX_PATH=$kept/arm64/usr" "-DSQLite3_LIBRARY=$libraries/libsqlite3.so" "-DBoost_DIR=$boost"
    local qemu=(qemu-aarch64-static -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=$libraries")
    # That test compiles a program and starts it, which takes a board's own compiler and kernel.
    "${qemu[@]}" "$kept/aarch64/tests/core/core_test" --gtest_brief=1 \
        --gtest_filter=-ExpressionCpp.CompiledCodeAgreesWithEvaluate
    "${qemu[@]}" "$kept/aarch64/tests/search/search_test" --gtest_brief=1
    # With the preloaded library in it, which must load, and leave a program without CUDA alone.
    "${qemu[@]}" -E "LD_PRELOAD=$kept/aarch64/libwarptune_preload.so" -E LD_BIND_NOW=1 \
        "$kept/aarch64/tests/db/db_test" --gtest_brief=1 2>&1 | tee "$scratch/log"
    ! grep -q 'cannot be preloaded' "$scratch/log" || fail "the preloaded library does not load"
}

steps=("${@:2}")
((${#steps[@]} > 0)) || steps=(nvrtc tune headers probe jammy sqlite aarch64)
for step in "${steps[@]}"; do
    declare -F "step_$step" >/dev/null || fail "there is no step '$step'"
    echo "== $step"
    "step_$step"
done
echo "Passed: ${steps[*]}"
