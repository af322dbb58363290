#!/usr/bin/env python3
"""Tunes 1,000 distinct variants with a fault in every twentieth, and checks verdicts, winner and memory.

A fault costs the GPU worker its process, which would hide its growth. So a second run has no faults.
"""

import os
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from common import ROOT, Json, Warptune, output_of, parser, print_table

FAULTS = {19: "fault", 39: "mismatch", 59: "out_of_bounds", 79: "fault", 99: "timeout"}
BEST = 42
MIB = 1 << 20
# The tuner's caches, which are bounded, are still filling at this length of run.
ALLOWED_GROWTH_MIB = 16


@dataclass
class Sample:
    stored: int
    mib: dict[str, float]


def children(process: int) -> list[int]:
    return [
        int(status.parent.name)
        for status in Path("/proc").glob("[0-9]*/status")
        if f"\nPPid:\t{process}\n" in text_of(status)
    ]


def text_of(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:  # the process has ended
        return ""


def resident_mib(process: int) -> float:
    pages = text_of(Path(f"/proc/{process}/statm")).split()
    return int(pages[1]) * os.sysconf("SC_PAGE_SIZE") / MIB if pages else 0


def device_mib() -> float:
    """Of the whole device, since a container may hide what each process has."""
    if peak_file := os.environ.get("WARPTUNE_TEST_PEAK_FILE"):
        return int((text_of(Path(peak_file)) or "0").split()[0]) / MIB
    used = output_of("nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits")
    return sum(map(float, used.split()))


def stored(database: Path) -> int:
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
            return int(connection.execute("SELECT count(*) FROM measurements").fetchone()[0])
    except sqlite3.Error:  # not made yet
        return 0


def take_sample(database: Path) -> Sample:
    mib = {"Tuner": 0.0, "GPU worker": 0.0, "Largest compile worker": 0.0}
    for tuner in children(os.getpid()):
        mib["Tuner"] += resident_mib(tuner)
        for worker in children(tuner):
            is_gpu = "gpu" in text_of(Path(f"/proc/{worker}/cmdline"))
            role = "GPU worker" if is_gpu else "Largest compile worker"
            mib[role] = max(mib[role], resident_mib(worker))
    return Sample(stored(database), mib | {"Device": device_mib()})


def watch_tuning(warptune: Warptune, run_name: str, *words: str) -> tuple[Json, list[Sample]]:
    samples = []
    with ThreadPoolExecutor() as executor:
        tuning = executor.submit(warptune.tune, run_name, *words)
        while wait([tuning], timeout=0.1).not_done:
            samples.append(take_sample(warptune.folder / f"{run_name}.db"))
    return tuning.result(), samples


def variant_of(config: Json) -> int:
    return int(100 * config["HUNDREDS"] + config["UNITS"])


def wrong_verdicts(result: Json, count: int, with_faults: bool) -> list[str]:
    expected = {k: FAULTS[k % 100] for k in range(count) if with_faults and k % 100 in FAULTS}
    found = {variant_of(failure["config"]): failure["status"] for failure in result["failures"]}
    wrong = [
        f"variant {k} is {found.get(k, 'ok')}, and should be {expected.get(k, 'ok')}"
        for k in sorted(expected | found)
        if found.get(k) != expected.get(k)
    ]
    if result["measured"] != count:
        wrong.append(f"{result['measured']} of {count} variants were measured")
    if (winner := variant_of(result["best"]["config"])) != BEST:
        wrong.append(f"variant {winner} won, and not {BEST}")
    return wrong


def growth(samples: list[Sample], count: int) -> list[str]:
    """Prints the most in use during the search's second quarter and during its last."""
    early = [sample.mib for sample in samples if count / 4 <= sample.stored < count / 2]
    late = [sample.mib for sample in samples if 3 * count / 4 <= sample.stored < count]
    if not early or not late:
        return ["the run was too short to sample its memory; use more --hundreds"]
    peaks = {part: (max(mib[part] for mib in early), max(mib[part] for mib in late)) for part in early[0]}
    print_table(
        ["Memory", "Early", "Late"],
        [[part, f"{before:.1f} MiB", f"{after:.1f} MiB"] for part, (before, after) in peaks.items()],
    )
    return [
        f"{part} grew by {after - before:.1f} MiB"
        for part, (before, after) in peaks.items()
        if after > before + ALLOWED_GROWTH_MIB
    ]


def main() -> int:
    arguments = parser(__doc__)
    arguments.add_argument("--hundreds", type=int, default=10, choices=range(1, 21), metavar="1..20")
    arguments.add_argument("--clean-hundreds", type=int, default=10, help="for the second run; 0 for none")
    arguments.add_argument("--n", type=int, default=1 << 22, help="floats; use 256 on the test driver")
    arguments.add_argument("--timeout", default="200ms", help="which the spinning variants pass")
    options = arguments.parse_args()
    warptune = Warptune(options)
    if "WARPTUNE_LIBCUDA" in os.environ:
        os.environ["WARPTUNE_TEST_PEAK_FILE"] = str(warptune.folder / "peak")

    wrong: list[str] = []
    for run_name, hundreds, faults in [("faults", options.hundreds, 1), ("clean", options.clean_hundreds, 0)]:
        if hundreds == 0:
            continue
        result, samples = watch_tuning(
            warptune,
            run_name,
            str(ROOT / "tools/benchmarks/endurance.toml"),
            f"--size=n={options.n},hundreds={hundreds},faults={faults}",
            f"--timeout={options.timeout}",
            "--budget=all",
        )
        counts = ", ".join(f"{count} {status}" for status, count in result["counts"].items() if count)
        print(f"{result['device']}, {result['process_s']:.1f} s: {counts}.")
        print(f"Variant {variant_of(result['best']['config'])} won, at {result['best']['speedup']:.2f}x.\n")
        wrong += wrong_verdicts(result, 100 * hundreds, bool(faults)) + growth(samples, 100 * hundreds)
    print("\n".join(f"FAILED: {line}" for line in wrong) or "Every verdict is right, and memory is flat.")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
