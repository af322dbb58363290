#!/usr/bin/env bash
# The slow checks of installing, made outside the checkout and with no GPU.
#
#     tools/checks/check_install.sh [--build FOLDER] [deb] [git] [fetch]
#
#   deb    packs a .deb, extracts it and uses it. It packs FOLDER, if that existing build is given
#   git    clones the checkout's HEAD by its file:// URL, builds and installs it, and uses that
#   fetch  builds the C example with the library taken by FetchContent, which must not look for the rest
#
# With none named, all run. Builds are unoptimised unless $CXXFLAGS says otherwise.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
build=
if [[ ${1:-} == --build ]]; then
    build=$(cd "${2:?--build needs a folder}" && pwd)
    shift 2
fi
checks=("${@:-all}")
[[ ${checks[0]} == all ]] && checks=(deb git fetch)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CUDA_VISIBLE_DEVICES=-1 CUDACXX=${CUDACXX:-$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)} CMAKE_GENERATOR=Ninja
unity=(-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)

# build_from SOURCE FOLDER
build_from() {
    cmake -S "$1" -B "$2" "${unity[@]}" -DWARPTUNE_TESTS=OFF >/dev/null
    cmake --build "$2" >/dev/null
}

# use PREFIX
use() (
    cd "$(mktemp -d -p "$work")"
    "$1/bin/warptune" tune gather --replay
    "$1/bin/warptune" query gather --device replay
    "$1/bin/warptune" export gather --device replay -o tuned.cu
    "$1/bin/warptune" run -- env | grep "^LD_PRELOAD=$1/.*/libwarptune_preload.so"
    "$CUDACXX" -arch=sm_90 -c tuned.cu
    cmake -S "$1/share/doc/warptune/examples" -B examples -DCMAKE_PREFIX_PATH="$1" \
        -DGATHER_DATABASE="$PWD/warptune.db" -DCMAKE_CUDA_ARCHITECTURES=90 >/dev/null
    cmake --build examples
    # The library hands no replayed winner to an application.
    examples/lookup_example warptune.db gather sm_90 | grep 'stored kernel: default'
)

check_deb() {
    [[ $build ]] || build_from "$source" "${build:=$work/build}"
    cpack --config "$build/CPackConfig.cmake" -B packed
    dpkg-deb --field packed/*.deb Package Version Depends
    dpkg-deb --extract packed/*.deb extracted
    use "$work/extracted/usr"
}

check_git() {
    git clone --quiet "file://$source" clone
    build_from clone clone-build
    cmake --install clone-build --prefix "$work/installed" >/dev/null
    rm -rf clone clone-build
    use "$work/installed"
}

check_fetch() {
    mkdir application
    cat >application/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(application C)
include(FetchContent)
FetchContent_Declare(warptune GIT_REPOSITORY "file://$source" GIT_TAG $(git -C "$source" rev-parse HEAD))
FetchContent_MakeAvailable(warptune)
add_executable(application \${warptune_SOURCE_DIR}/examples/c/lookup.c)
target_link_libraries(application PRIVATE warptune::warptune)
END
    cmake -S application -B application/build "${unity[@]}" >/dev/null
    if grep -E 'Boost|TOMLPLUSPLUS|WARPTUNE_CUDA|WARPTUNE_NVCC' application/build/CMakeCache.txt; then exit 1; fi
    cmake --build application/build >/dev/null
    { application/build/application missing.db gather sm_90 || true; } | grep 'own kernel: none'
}

for check in "${checks[@]}"; do
    declare -F "check_$check" >/dev/null || { echo "unknown check '$check': give deb, git or fetch" >&2; exit 2; }
    "check_$check"
    echo "== $check: passed"
done
