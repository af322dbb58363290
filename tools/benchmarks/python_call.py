#!/usr/bin/env python3
"""Times the host's side of a call of a tuned kernel from Python, beside CuPy's own call of the original.

It needs a GPU, CuPy and the installed package, and fails if a call costs 5 us more than CuPy's.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import numpy
from common import print_table

import warptune

MOST_EXTRA_US = 5
CALLS = 200  # few enough that the stream's queue never fills, and the host never waits
ROUNDS = 51

SOURCE = """extern "C" __global__
void weighted_rows(const float* x, const float* weights, float* sums, float gain, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int col = 0; col < cols; col++) sum += x[row * cols + col] * weights[col];
    sums[row] = gain * sum;
}"""

GridAndArgs = tuple[tuple[int], tuple[Any, ...]]


def call_us(kernel: Callable[..., None], calls: list[GridAndArgs]) -> float:
    in_turn = calls * (CALLS // len(calls))
    cupy.cuda.Device().synchronize()
    start = time.perf_counter()
    for grid, args in in_turn:
        kernel(grid, (256,), args)
    return (time.perf_counter() - start) / len(in_turn) * 1e6


def sums_of(kernel: Callable[..., None], grid: tuple[int], args: tuple[Any, ...]) -> Any:
    args[2].fill(0)
    kernel(grid, (256,), args)
    return args[2].get()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", default="5s")
    rows, cols = 4096, 1024
    x, weights = cupy.random.random((rows, cols), dtype="f4"), cupy.random.random(cols, dtype="f4")
    scalars = numpy.float32(2), numpy.int32(rows), numpy.int32(cols)
    args = (x, weights, cupy.zeros(rows, dtype="f4"), *scalars)
    original = cupy.RawKernel(SOURCE, "weighted_rows")
    with tempfile.TemporaryDirectory() as folder:
        db, budget = Path(folder) / "warptune.db", parser.parse_args().budget
        tuned = warptune.tune(original, (16,), (256,), args, budget=budget, db=db, progress=False).kernel

    sized: list[GridAndArgs] = [
        ((count // 256,), (x[:count], weights, args[2][:count], scalars[0], numpy.int32(count), scalars[2]))
        for count in range(rows, rows - 4 * 256, -256)
    ]
    for call in sized:
        numpy.testing.assert_allclose(sums_of(tuned, *call), sums_of(original, *call), rtol=1e-4)

    cases: dict[str, list[GridAndArgs]] = {
        "As tuned": [((16,), args)],
        "Four sizes in turn": sized,
        "The output inside an input": [((16,), (x, weights, x[0], *scalars))],
    }
    table, extra_us = [], []
    for name, calls in cases.items():
        pairs = [(call_us(original, calls), call_us(tuned, calls)) for _ in range(ROUNDS)]
        cupy_us, warptune_us = (statistics.median(times_us) for times_us in zip(*pairs, strict=True))
        extra_us.append(warptune_us - cupy_us)
        table.append([name, tuned.route, f"{cupy_us:.2f}", f"{warptune_us:.2f}", f"{extra_us[-1]:+.2f}"])
    print_table(["Call", "Route", "CuPy, us", "warptune, us", "Difference"], table)
    return 0 if max(extra_us) < MOST_EXTRA_US else 1


if __name__ == "__main__":
    sys.exit(main())
