#!/usr/bin/env python3
"""Measures what `warptune run` adds to the host's time for a launch, and to a program's start."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time

from common import ROOT, Json, Warptune, output_of, parser, print_table

ROUNDS = 7
LAUNCHES_OF_A_KIND = 3100  # in print_cost
MOST_LAUNCH_US = 0.5
MOST_START_MS = 50
LAUNCHES = {
    "untuned": "a kernel with no winner",
    "steady": "a winner",
    "stepping": "a winner, with a scalar that changes each time",
    "moving": "a winner, with 16 output buffers in turn",
    "constant": "a winner that reads a `__constant__` variable",
}


def measure(*command: str) -> Json:
    """Adds `idle_ms`, the time of a whole process that does not start CUDA."""
    result: Json = json.loads(output_of(*command))
    start = time.perf_counter()
    output_of(*command, "idle")
    return result | {"idle_ms": 1000 * (time.perf_counter() - start)}


def main() -> int:
    warptune = Warptune(parser(__doc__).parse_args())
    source = shutil.copy(ROOT / "tools/benchmarks/launch_cost.cu", warptune.folder)
    program = str(warptune.folder / "launch_cost")
    nvcc = ["nvcc", "-O2", "-arch=native", "-Xcompiler=-fPIC", str(source)]
    output_of(*nvcc, "-o", program)
    output_of(*nvcc, "-shared", "-o", f"{program}.so")
    database = ["--db", str(warptune.folder / "launch_cost.db")]
    for kernel in ["row_sums", "weighted_sums"]:
        tune = ["tune", *database, "--budget", "40", "--kernel", kernel, "--name", kernel, str(source)]
        subprocess.run([warptune.command, *tune, "--", program, "short"], cwd=warptune.folder, check=True)

    run = [str(warptune.command), "run", *database]
    routes = subprocess.run([*run, "--routes", "--", program], capture_output=True, text=True).stderr
    if any("_sums" in line and line.split()[1] == "original" for line in routes.splitlines()):
        raise RuntimeError(f"not every launch took a winner:\n{routes}")
    if not re.search(rf"untuned .*\b{LAUNCHES_OF_A_KIND}\b", routes):
        raise RuntimeError(f"`run` saw other launches than the program's own:\n{routes}")
    # So that both sides run on the same core.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    commands = [[program], [*run, "--", program], [*run, "--no-graphs", "--", program]]
    rounds = [[measure(*command) for command in commands] for _ in range(ROUNDS)]

    def medians(key: str) -> list[float]:
        return [statistics.median(one[key] for one in runs) for runs in zip(*rounds, strict=True)]

    rows, added = [], {}
    for key, what in LAUNCHES.items():
        plain_beyond_us, *beyond_us = medians(f"{key}_beyond_us")
        added[key], without_graphs_us = (us - plain_beyond_us for us in beyond_us)
        times_us = [*medians(f"{key}_us")[:2], added[key], without_graphs_us]
        rows.append([what, *(f"{us:.2f} us" for us in times_us)])
    plain_ms, tuned_ms, _ = (
        a + b / 1000 for a, b in zip(medians("idle_ms"), medians("first_us"), strict=True)
    )
    start_ms = tuned_ms - plain_ms
    rows.append(
        ["start and first launches", f"{plain_ms:.1f} ms", f"{tuned_ms:.1f} ms", f"{start_ms:.1f} ms", ""]
    )
    print_table(["Host time of", "As built", "Under `run`", "Added", "Added with no graphs"], rows)
    return 0 if max(added.values()) < MOST_LAUNCH_US and start_ms < MOST_START_MS else 1


if __name__ == "__main__":
    sys.exit(main())
