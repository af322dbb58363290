#!/usr/bin/env bash
# Has a release write the files that later code must still take, into the folder of that commit beside this script.
#   tests/released/record.sh COMMIT SOURCE BUILD [TEST_DRIVER]
# SOURCE is a checkout of the commit, and BUILD is where it was built with its tests. Times are the test driver's.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
into=$here/$1 source=$(realpath "$2") build=$(realpath "$3")
export WARPTUNE_LIBCUDA=${4:-$build/tests/driver/libwarptune_test_driver.so} WARPTUNE_PTX_ONLY=1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p "$into"

cp "$source"/tests/library/files/{fast.cu,slow.cu,scale.toml,row_sums.toml} .
for problem in scale row_sums; do "$build/warptune" tune "$problem.toml" --budget all --db kept.db; done
cp kept.db "$into/warptune.db"

# The first release promised only its database.
[[ $("$build/warptune" --help) == *capture* ]] || exit 0
"$here/interface.py" "$build/warptune" >"$into/interface.txt"
cp "$source/tests/capture/program.cu" app.cu
runtime=$build/tests/capture/libwarptune_test_runtime.so
WARPTUNE_LIBCUDA=$runtime WARPTUNE_LIBCUPTI=$runtime "$build/warptune" capture app.cu --kernel scale --launch 2 \
    -- "$build/tests/capture/captured_program" several
cp -r ./*.cu ./*.toml app.capture "$source/db/include" "$into"
