#!/usr/bin/env python3
"""Times one search on one simulated GPU and on four, as MPI ranks on this machine and with --device all.

The GPUs are the test driver's, and sleep through each timed launch, so measuring dominates and two cores do.
"""

import json
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

from common import ROOT, Json, Warptune, output_of, parser, print_table

GPUS = 4
LEAST_SPEEDUP = 3
MPIRUN = (
    f"mpirun -n {GPUS} --allow-run-as-root --oversubscribe --bind-to none "
    "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
)


def simulate(warptune: Warptune, driver: Path, run_name: str, launcher: str, *words: str) -> Json:
    database = warptune.folder / f"{run_name}.db"
    database.unlink(missing_ok=True)
    environment = {
        "WARPTUNE_LIBCUDA": str(driver),
        "WARPTUNE_PTX_ONLY": "1",
        "WARPTUNE_LOCK_DIR": str(warptune.folder),
        "WARPTUNE_CACHE": "off",
        "WARPTUNE_TEST_DEVICES": str(GPUS),
        # The kernel seems to take 20 ms or more, and a timed launch really takes 100.
        "WARPTUNE_TEST_SLOWNESS": "10000",
        "WARPTUNE_TEST_SAMPLE_MS": "100",
    }
    problem = ROOT / "tools/benchmarks/ranks.toml"
    command = [str(warptune.command), "tune", str(problem), "--budget=all", f"--db={database}", "--json"]
    start = time.perf_counter()
    result: Json = json.loads(output_of(*launcher.split(), *command, *words, environment=environment))
    result["process_s"] = time.perf_counter() - start
    with closing(sqlite3.connect(database)) as connection:
        result["rows"] = connection.execute("SELECT count(*) FROM measurements").fetchone()[0]
    return result


def main() -> int:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--driver", type=Path, help="the test driver; default: the one in warptune's build"
    )
    options = arguments.parse_args()
    warptune = Warptune(options)
    driver = (options.driver or warptune.command.parent / "tests/driver/libwarptune_test_driver.so").resolve()
    runs = {
        "One GPU": simulate(warptune, driver, "one", ""),
        "Four ranks": simulate(warptune, driver, "ranks", MPIRUN),
        "`--device all`, four GPUs": simulate(warptune, driver, "all", "", "--device=all"),
    }
    one, *shared = runs.values()
    print_table(
        ["Simulated", "Whole command", "Speed-up", "Search alone", "Measured on each GPU", "Winner"],
        [
            [
                name,
                f"{run['process_s']:.1f} s",
                f"{one['process_s'] / run['process_s']:.2f}x",
                f"{run['search_s']:.1f} s",
                ", ".join(str(gpu["measured"]) for gpu in run["gpus"]),
                " ".join(f"{knob}={value}" for knob, value in run["best"]["config"].items()),
            ]
            for name, run in runs.items()
        ],
    )
    checks = {
        "each configuration is measured once": all(run["rows"] == run["space"] for run in runs.values()),
        "the winner is the same": all(run["best"]["config"] == one["best"]["config"] for run in shared),
        f"four are at least {LEAST_SPEEDUP} times as fast": all(
            one["process_s"] >= LEAST_SPEEDUP * run["process_s"] for run in shared
        ),
    }
    for claim, holds in checks.items():
        print(f"{'ok' if holds else 'FAILED'}: {claim}")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
