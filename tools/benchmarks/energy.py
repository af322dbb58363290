#!/usr/bin/env python3
"""Holds a winner's reported energy to a second run's, and to a long loop that nvidia-smi watches."""

import json
import shutil
import statistics
import subprocess
import sys
import time

from common import ROOT, Json, Warptune, output_of, parser, print_table

MOST_BETWEEN_RUNS = 0.05
MOST_FROM_LOOP = 0.10
# On newer cards nvidia-smi gives the mean of the last second.
SETTLE_S = 1.3


def loop_joules(command: list[str], seconds: float) -> float:
    """The mean of nvidia-smi's power while the program loops, times its time a launch."""
    with subprocess.Popen([*command, str(seconds)], stdout=subprocess.PIPE, text=True) as program:
        assert program.stdout
        card = program.stdout.readline().strip()
        time.sleep(SETTLE_S)
        query = ["--query-gpu=power.draw", "--format=csv,noheader,nounits", "--loop-ms=100", f"--id={card}"]
        with subprocess.Popen(["nvidia-smi", *query], stdout=subprocess.PIPE, text=True) as watcher:
            launch_s = program.stdout.readline()
            watcher.terminate()
            watts = [float(line) for line in watcher.communicate()[0].splitlines()]
    if program.returncode != 0 or not watts:
        raise RuntimeError(f"the loop ended with status {program.returncode}, after {len(watts)} readings")
    return statistics.mean(watts) * float(launch_s)


def energy_cell(figures: Json) -> str:
    low, high = figures["energy_interval_j"]
    return f"{1e3 * figures['energy_j']:.2f} ({1e3 * low:.2f} to {1e3 * high:.2f})"


def main() -> int:
    arguments = parser(__doc__)
    arguments.add_argument("--budget", default="60", help="a number of configurations, which both runs share")
    arguments.add_argument("--cache", default="cold", choices=["cold", "warm"])
    arguments.add_argument("--objective", default="time", choices=["time", "energy"])
    arguments.add_argument("--loop", type=float, default=10, help="seconds for each long loop")
    options = arguments.parse_args()
    warptune = Warptune(options)
    source = str(shutil.copy(ROOT / "tools/benchmarks/energy.cu", warptune.folder))
    program, captured = str(warptune.folder / "energy"), warptune.folder / "energy.capture"
    output_of("nvcc", "-O2", "-arch=native", source, "-o", program)
    warptune.run("energy", "capture", source, "-o", str(captured), "--", program)

    # The second run finds the search done, so that it measures the same finalists in a new process.
    objective = ["--objective", options.objective]
    tune = ["tune", str(captured / "energy.toml"), "--budget", options.budget, "--cache", options.cache]
    runs = [json.loads(warptune.run("energy", *tune, *objective, "--energy", "--json")) for _ in range(2)]
    if why_not := runs[0]["why_no_energy"] or runs[1]["why_no_energy"]:
        raise RuntimeError(f"energy was not measured, since {why_not}")

    tuned = [str(warptune.command), "run", "--db", str(warptune.folder / "energy.db"), *objective, "--"]
    winner = "best_energy" if options.objective == "energy" else "best"
    rows, agrees = [], True
    for label, key, command in [("original", "original", [program]), ("winner", winner, [*tuned, program])]:
        first, second = (run[key] for run in runs)
        looped_j = loop_joules(command, options.loop)
        between, from_loop = second["energy_j"] / first["energy_j"] - 1, second["energy_j"] / looped_j - 1
        agrees &= abs(between) <= MOST_BETWEEN_RUNS and abs(from_loop) <= MOST_FROM_LOOP
        rows.append([label, f"{second['time_us']:.1f}", energy_cell(first), energy_cell(second)])
        rows[-1] += [f"{between:+.1%}", f"{1e3 * looped_j:.2f}", f"{from_loop:+.1%}"]
    same = runs[0][winner]["config"] == runs[1][winner]["config"]
    print(f"{runs[1]['device']}; metering took {runs[1]['energy_s']:.1f} s", end="")
    print("\n" if same else "; the two runs chose different winners\n")
    print_table(["", "us", "Run 1, mJ", "Run 2, mJ", "Apart", "Long loop, mJ", "Run 2 against it"], rows)
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
