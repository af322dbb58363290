#!/usr/bin/env python3
"""Runs the Python examples, and times their winners by the script's own clock, beside what `tune` reported.

It needs a GPU, CuPy, PyTorch and the installed package, and fails if a call is 10% off the reported speed.
"""

import os
import runpy
import statistics
import sys
import tempfile
import time
from typing import Any

import cupy
from common import ROOT, print_table

MOST_DIFFERENCE = 0.1
CALLS = 500
ROUNDS = 5


def call_us(example: dict[str, Any], rows: int) -> float:
    x, kernel = example["x"], example["result"].kernel
    grid, args = ((rows + 255) // 256,), (x[-rows:], example["sums"], rows, x.shape[1])
    cupy.cuda.Device().synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        kernel(grid, (256,), args)
    cupy.cuda.Device().synchronize()
    return (time.perf_counter() - start) / CALLS * 1e6


def main() -> int:
    table, differences = [], []
    for path in sorted((ROOT / "examples/python").glob("with_*.py")):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["WARPTUNE_DB"] = f"{folder}/warptune.db"
            example = runpy.run_path(str(path))
            result, tuned_rows = example["result"], len(example["x"])
            for rows in (tuned_rows, example["rows"]):
                time_us = statistics.median(call_us(example, rows) for _ in range(ROUNDS))
                reported_us = result.best.time_us * rows / tuned_rows
                differences.append(abs(time_us / reported_us - 1))
                table.append(
                    [path.name, str(rows), result.kernel.route, f"{reported_us:.1f}", f"{time_us:.1f}"]
                )
    print_table(["Example", "Rows", "Route", "Reported for so many rows, us", "A call, us"], table)
    return 0 if max(differences) < MOST_DIFFERENCE else 1


if __name__ == "__main__":
    sys.exit(main())
