#!/usr/bin/env bash
# Installs an existing build, moves it, and uses it as an application's author would.
# Usage: install_test.sh BUILD_FOLDER TEST_DRIVER
set -euo pipefail
build=$1 cmake=${CMAKE:-cmake}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# expect TEXT COMMAND...: the command's output holds the text.
expect() {
    local output
    output=$("${@:2}" 2>&1) || true
    [[ $output == *"$1"* ]] || { printf 'FAIL: %s\nlacks: %s\ngave: %s\n' "${*:2}" "$1" "$output"; exit 1; }
}

"$cmake" --install "$build" --prefix "$work/first" >/dev/null
mv first prefix
prefix=$work/prefix
library=$(find "$prefix" -name libwarptune.so)
ls "$prefix"/include/warptune/{warptune.h,warptune.hpp,access.cuh,async_copy.cuh}

if nm -D --defined-only "$library" | grep -v -e ' warptune_' -e ' WARPTUNE_'; then
    echo 'FAIL: the library exports more than its C interface'
    exit 1
fi
if readelf -d "$library" | grep -E 'NEEDED.*(boost|cuda|nvrtc)'; then
    echo "FAIL: the library links the tuner's dependencies"
    exit 1
fi

expect '.B \-\-budget B' cat "$prefix/share/man/man1/warptune.1"
complete_words() {
    # shellcheck source=/dev/null
    source "$prefix/share/bash-completion/completions/warptune"
    COMP_WORDS=(warptune "$@") COMP_CWORD=$#
    _warptune
    echo "[${COMPREPLY[*]}]"
}
expect '[export]' complete_words ex
expect '[--header --help]' complete_words export gather --he
expect '[gather]' complete_words query ga
expect '[merge]' complete_words db m
expect '[--dry-run]' complete_words db prune --dr
expect '.SS warptune db merge' cat "$prefix/share/man/man1/warptune.1"

on_test_driver=(env "WARPTUNE_LIBCUDA=$2" WARPTUNE_PTX_ONLY=1 "WARPTUNE_CACHE=$build/tests/cache")
"${on_test_driver[@]}" "$prefix/bin/warptune" tune gather --size cols=64,rows=8,levels=4 --budget 3 --db tuned.db >/dev/null

"$cmake" -S "$prefix/share/doc/warptune/examples" -B examples -DCMAKE_PREFIX_PATH="$prefix" \
    -DGATHER_DATABASE="$work/tuned.db" -DCMAKE_CUDA_ARCHITECTURES=75 -DCMAKE_CUDA_STANDARD=14 \
    -DCMAKE_C_FLAGS='-Wall -Wextra -pedantic -Werror' >/dev/null
"$cmake" --build examples
expect 'stored kernel: exact' "${on_test_driver[@]}" examples/lookup_example tuned.db gather cols=64
expect 'own kernel: none, grid 64 x 1 x 1' examples/lookup_example missing.db gather sm_90
expect 'no such database' "${on_test_driver[@]}" examples/gather_example missing.db
test ! -e missing.db

# A kernel that is compiled in beside its own source stops the build once that, or its macro, has changed.
mkdir app
cat >app/app.cu <<'END'
#include "scale.h"
__global__ void scale(float* data) { data[threadIdx.x] *= GAIN * 1024.f; }
cudaError_t scale_all(float* data) { return scale_launch(1, 32, data); }
#include "scale_tuned.cuh"
END
cat >app/scale.toml <<'END'
source = "app.cu"
kernel = "scale"
rewrite = false
options = ["-DGAIN=2"]
launch = { grid = [1], block = [32] }
args = { data = { shape = [32], fill = "i" } }
END
cat >app/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.18)
project(app CUDA)
find_package(warptune REQUIRED)
add_library(app OBJECT app.cu)
warptune_add_kernel(app scale DATABASE warptune.db BESIDE DECLARATIONS scale.h)
target_compile_definitions(app PRIVATE OTHER GAIN=${GAIN})
target_compile_options(app PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--use_fast_math>)
END
"${on_test_driver[@]}" "$prefix/bin/warptune" tune app/scale.toml --db app/warptune.db >/dev/null
"$cmake" -S app -B app/build -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CUDA_ARCHITECTURES=75 -DGAIN=2 >/dev/null
"$cmake" --build app/build
"$cmake" app/build -DGAIN=3 >/dev/null
expect 'GAIN was 2, and is 3. Tune it again' "$cmake" --build app/build
sed -i s/1024.f/512.f/ app/app.cu
expect 'app.cu, or what it uses, has changed' "$cmake" --build app/build
if "$cmake" --build app/build >/dev/null 2>&1; then
    echo 'FAIL: a stale kernel was built'
    exit 1
fi

if ! command -v pkg-config >/dev/null; then
    echo 'pkg-config is not installed, so its file was not checked'
    exit 0
fi
read -ra flags <<<"${LDFLAGS:-} $(PKG_CONFIG_PATH=$(dirname "$library")/pkgconfig pkg-config --cflags --libs warptune)"
"${CC:-cc}" -std=c99 "$prefix/share/doc/warptune/examples/c/lookup.c" "${flags[@]}" -o by_pkg_config
expect 'stored kernel: exact' env "LD_LIBRARY_PATH=$(dirname "$library")" ./by_pkg_config tuned.db gather sm_90
