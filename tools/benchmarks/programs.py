#!/usr/bin/env python3
"""Tunes the programs of tests/cases/by_hand and stereo, and prints what their own clocks say under `run`."""

import os
import re
import shutil
from pathlib import Path

from common import ROOT, Warptune, output_of, parser, print_table

EXPERT = "_by_hand"
FURTHER_OPTIONS = {"doubles": ["--float-math"]}


def own_time(output: str) -> float:
    found = re.search(r"([\d.]+) (?:us|ms/frame)", output)
    if not found:
        raise RuntimeError(f"the program printed no time:\n{output}")
    return float(found[1])


def against_expert(warptune: Warptune, source: Path, budget: list[str]) -> list[str]:
    """These programs fail if their output is wrong, and time themselves if they are given an argument."""
    name = source.stem
    for program in [name, name + EXPERT]:
        output_of("nvcc", "-O3", "-arch=native", str(source.with_stem(program)), "-o", program)
    options = [*budget, *FURTHER_OPTIONS.get(name, []), "--source", str(source)]
    kernel = warptune.tune(name, *options, "--", f"./{name}")["kernels"][0]
    built_us, expert_us = (own_time(output_of(f"./{program}", "time")) for program in [name, name + EXPERT])
    tuned_us = own_time(warptune.run(name, "run", "--", f"./{name}", "time"))
    times = [f"{time_us:.1f} us" for time_us in [built_us, tuned_us, expert_us]]
    return [name, *times, f"{expert_us / tuned_us:.0%}", kernel["main_cause"]]


def stereo_rows(warptune: Warptune, budget: list[str]) -> list[list[str]]:
    settings = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CUDA_ARCHITECTURES=native"]
    output_of("cmake", "-S", "cases/stereo", "-B", "stereo", *settings)
    output_of("cmake", "--build", "stereo", "--parallel")
    warptune.tune("stereo", *budget, "--bit-identical", "--", "stereo/depth")
    rows = []
    for size, graph in [("1280 720", []), ("1280 720", ["USE_GRAPH=1"]), ("641 479", [])]:
        command = ["env", *graph, "stereo/depth", "100", *size.split()]
        built, tuned = output_of(*command), warptune.run("stereo", "run", "--", *command)
        if built.partition("disp")[2] != tuned.partition("disp")[2]:
            raise RuntimeError(f"the hashes differ:\n{built}{tuned}")
        times = [f"{own_time(output):.3f} ms" for output in [built, tuned]]
        gain = f"{own_time(built) / own_time(tuned):.2f}x"
        rows.append([size.replace(" ", "x") + (", as a graph" if graph else ""), *times, gain])
    return rows


def main() -> None:
    options = parser(__doc__)
    options.add_argument("names", nargs="*", help="of the programs; default: all")
    options.add_argument("--budget", help="for each program")
    given = options.parse_args()
    budget = ["--budget", given.budget] if given.budget else []
    warptune = Warptune(given)
    os.chdir(warptune.folder)
    cases = Path(shutil.copytree(ROOT / "tests/cases", "cases", dirs_exist_ok=True))
    sources = [
        source
        for source in sorted(cases.glob("by_hand/*.cu"))
        if not source.stem.endswith(EXPERT) and (not given.names or source.stem in given.names)
    ]
    print_table(
        ["Program", "As built", "Under `run`", "The expert's", "Of the expert's speed", "First finding"],
        [against_expert(warptune, source, budget) for source in sources],
    )
    if not given.names or "stereo" in given.names:
        print_table(["A frame of", "As built", "Under `run`", "Gain"], stereo_rows(warptune, budget))


if __name__ == "__main__":
    main()
