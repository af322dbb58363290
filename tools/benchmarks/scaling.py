#!/usr/bin/env python3
"""Checks that `tune -- PROGRAM` and `run` take ten times the kernels, or launches, in proportion.

It runs on the simulated device of the tests, so build those first. The figures are the host's CPU time and
memory, and the program's include the simulation. Each kernel's tuning reads its whole source file, so with
--per-file 100 the tuner's own time grows faster than the kernels do.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from common import ROOT, Warptune, output_of, parser, print_table

Figures = dict[str, float]

FACTOR = 10
# CPU times vary by about this much between runs.
ALLOWED_GROWTH = 1.25 * FACTOR
CONFIGURATIONS_EACH = 2


def part_text(first: int, count: int) -> str:
    own = range(first, first + count)
    lines = [f"__global__ void add_{k}(int* values) {{ values[{k} + threadIdx.x] += {k + 1}; }}" for k in own]
    lines += [f"void launch_{k}(int* values) {{ add_{k}<<<1, 1>>>(values); }}" for k in own]
    return "\n".join(lines) + "\n"


def build(folder: Path, kernels: int, per_file: int, runtime: Path) -> None:
    files = {
        f"part_{first}.cu": part_text(first, min(per_file, kernels - first))
        for first in range(0, kernels, per_file)
    }
    files["app.cu"] = (ROOT / "tools/benchmarks/scaling.cu").read_text()
    (folder / "kernels.inc").write_text("".join(f"KERNEL(launch_{k})\n" for k in range(kernels)))
    for name, text in files.items():
        (folder / name).write_text(text)
    output_of(
        "nvcc",
        *["-gencode=arch=compute_75,code=compute_75", "--no-compress", "--no-device-link", "--cudart=none"],
        *[str(folder / name) for name in files],
        *[str(runtime), "-Xlinker", f"-rpath={runtime.parent}", "-o", str(folder / "app")],
    )


def peak_mib(process: int) -> float:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return max((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM:")), default=0)


def watch(command: list[str], folder: Path) -> tuple[float, float, float]:
    """Its own CPU time, that of all that it started, and its own peak memory. Its output goes to files."""
    with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
        process = subprocess.Popen(command, cwd=folder, stdout=out, stderr=err)
    most_mib = 0.0
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        most_mib = max(most_mib, peak_mib(process.pid))
        time.sleep(0.05)
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    user, system, children_user, children_system = (int(n) / os.sysconf("SC_CLK_TCK") for n in fields[11:15])
    if process.wait() != 0:
        raise RuntimeError(f"{' '.join(command)} failed:\n{(folder / 'err').read_text()}")
    return user + system, children_user + children_system, most_mib


def measure(warptune: Warptune, runtime: Path, kernels: int, per_file: int, launches: int) -> Figures:
    folder = warptune.folder / f"{kernels}-kernels-{launches}-launches"
    folder.mkdir()
    build(folder, kernels, per_file, runtime)
    program = ["--", "./app", str(launches), "usage"]
    options = ["--json", "--coverage=100", "--stop-after=never", f"--budget={CONFIGURATIONS_EACH * kernels}"]
    own_s, others_s, own_mib = watch([str(warptune.command), "tune", *options, *program], folder)
    result = json.loads((folder / "out").read_text())
    tuned = [kernel for kernel in result["kernels"] if kernel["skipped"] is None]
    if len(tuned) != kernels or sum(kernel["launches"] for kernel in tuned) != launches:
        raise RuntimeError(f"not every kernel and launch was tuned: see {folder / 'out'}, with --keep")
    watch([str(warptune.command), "run", *program], folder)
    runs = [[float(word) for word in line.split()] for line in (folder / "usage").read_text().splitlines()]
    figures = {
        "Tuner, s": own_s,
        "Tuner, MiB": own_mib,
        "Its workers, s": others_s - sum(cpu_s for cpu_s, _ in runs[:-1]),
    }
    stages = {"surveyed": runs[0], "recorded": runs[1], "timed": runs[-2], "under `run`": runs[-1]}
    for stage, (cpu_s, peak_kib) in stages.items():
        figures |= {f"Program {stage}, s": cpu_s, f"Program {stage}, MiB": peak_kib / 1024}
    return figures


def compare(what: str, count: int, small: Figures, large: Figures) -> list[str]:
    growth = {name: large[name] / small[name] for name in small}
    print_table(
        ["Simulated device", f"{count:,} {what}", f"{FACTOR * count:,} {what}", "Growth"],
        [[name, f"{small[name]:.2f}", f"{large[name]:.2f}", f"{growth[name]:.1f}x"] for name in small],
    )
    return [f"{name} grew {by:.1f}x with the {what}" for name, by in growth.items() if by > ALLOWED_GROWTH]


def main() -> int:
    arguments = parser(__doc__)
    arguments.add_argument("--kernels", type=int, default=10, help="the smaller number; 0 leaves them out")
    arguments.add_argument("--launches", type=int, default=100_000, help="likewise")
    arguments.add_argument("--per-file", type=int, default=10, help="kernels in each source file")
    options = arguments.parse_args()
    warptune = Warptune(options)
    tests = warptune.command.parent / "tests"
    runtime = tests / "capture/libwarptune_test_runtime.so"
    os.environ.pop("WARPTUNE_DB", None)
    os.environ |= {
        "WARPTUNE_LIBCUDA": str(tests / "driver/libwarptune_test_driver.so"),
        "WARPTUNE_LIBCUPTI": os.environ.get("WARPTUNE_LIBCUPTI", str(runtime)),
        "WARPTUNE_PTX_ONLY": "1",
        "WARPTUNE_CACHE": "off",
        "WARPTUNE_LOCK_DIR": str(warptune.folder),
    }
    wrong: list[str] = []
    if count := options.kernels:
        small, large = (
            measure(warptune, runtime, n, options.per_file, 10 * n) for n in (count, FACTOR * count)
        )
        wrong += compare("kernels", count, small, large)
    if count := options.launches:
        small, large = (measure(warptune, runtime, 2, options.per_file, n) for n in (count, FACTOR * count))
        wrong += compare("launches", count, small, large)
    print("\n".join(f"FAILED: {line}" for line in wrong) or "Time and memory grow at most in proportion.")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
