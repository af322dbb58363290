#!/usr/bin/env bash
# Makes the wheel from an existing build, installs it outside the checkout, and tests it on the test driver.
# Usage: wheel_test.sh BUILD_FOLDER [TEST...], with the variables that CMakeLists.txt sets.
set -euo pipefail
build=$1 here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
python3 -c 'import sys, ensurepip; assert sys.version_info >= (3, 10)' || exit 77
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

tools=$build/tests/python/tools
[[ -x $tools/bin/pip ]] || python3 -m venv "$tools"
pip=("$tools/bin/pip" --quiet --disable-pip-version-check)
"${pip[@]}" install --no-compile scikit-build-core numpy
SKBUILD_CMAKE_DEFINE="WARPTUNE_BUILD=$build" "${pip[@]}" wheel --no-build-isolation --no-deps "$here/../.."
"${pip[@]}" install --no-index --target site warptune-*-py3-none-linux_*.whl

export PYTHONPATH=$work/site:$here:$here/stand_ins PATH=$work/site/bin:$tools/bin:$PATH PYTHONDONTWRITEBYTECODE=1
export WARPTUNE_PTX_ONLY=1 WARPTUNE_CACHE=$build/tests/cache WARPTUNE_LOCK_DIR=$work OPENBLAS_NUM_THREADS=1
export WARPTUNE_NVCC=none WARPTUNE_LIBCUPTI=off WARPTUNE_LIBNVML=$WARPTUNE_LIBCUDA
unset WARPTUNE_DB
if [[ ${SANITIZED:-0} == 1 ]]; then
    # Python must load ASan first, and the C++ library with it for exceptions to work. It never frees all its memory.
    LD_PRELOAD=$("$CXX" -print-file-name=libasan.so):$("$CXX" -print-file-name=libstdc++.so)
    export LD_PRELOAD ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0
fi
(($# > 1)) || set -- "$build" package_test scripts_test
python -m unittest "${@:2}"
