#!/usr/bin/env python3
"""Takes the programs of tests/cases through `tune`, `run` and `apply`, and prints what their own clocks say.

A program fails if its output is wrong. With an argument it times itself, or makes another call.
"""

import re
import shutil
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from common import ROOT, Json, Warptune, output_of, parser, print_table

EXPERT = "_by_hand"
FURTHER_OPTIONS = {"doubles": ["--float-math"]}
REFUSED = {"function_pointer"}
REFUSED_BY_APPLY = {"each", "split"}
# The host's time for a launch differs from one process to the next.
STEREO_ROUNDS = 7


def own_time(output: str) -> float:
    found = re.search(r"([\d.]+) (?:us|ms/frame)", output)
    if not found:
        raise RuntimeError(f"the program printed no time:\n{output}")
    return float(found[1])


@dataclass
class Case:
    """It has a copy of the cases to itself, since it is patched there."""

    warptune: Warptune
    source: Path
    result: Json = field(default_factory=dict)
    row: list[str] = field(default_factory=list)
    has_failed: bool = False

    def program(self, suffix: str = "") -> str:
        return str(self.source.with_name(self.source.stem + suffix))

    def build(self, source: Path, suffix: str = "") -> None:
        """A first line such as "Build with -rdc=true and part.cu." gives further options and files."""
        further = source.read_text().partition("\n")[0].partition("Build with ")[2].rstrip(".").split()
        files = [str(source.with_name(word)) for word in further if word.endswith(".cu")]
        options = [word for word in further if word.startswith("-")]
        output_of("nvcc", "-O3", "-arch=native", *options, str(source), *files, "-o", self.program(suffix))

    def build_as_given(self) -> None:
        self.build(self.source)
        if (expert := self.source.with_stem(self.source.stem + EXPERT)).exists():
            self.build(expert, EXPERT)

    def tune(self, budget: list[str]) -> None:
        name = self.source.stem
        options = [*budget, *FURTHER_OPTIONS.get(name, []), "--source", str(self.source)]
        self.result = self.warptune.tune(name, *options, "--", self.program())
        if name not in REFUSED and all(one["skipped"] for one in self.result["kernels"]):
            raise RuntimeError(self.result["kernels"][0]["skipped"])

    def is_patched(self) -> bool:
        return self.source.stem not in REFUSED_BY_APPLY and any(
            one["replaced"] for one in self.result["kernels"]
        )

    def build_patched(self) -> None:
        if self.is_patched():
            self.warptune.run(self.source.stem, "apply", "--write")
        self.build(self.source, "_patched")

    def outputs(self, argument: str) -> list[str]:
        """Under `run`, and patched."""
        return [
            self.warptune.run(self.source.stem, "run", "--", self.program(), argument),
            output_of(self.program("_patched"), argument),
        ]

    def time(self) -> None:
        built, expert = (output_of(self.program(suffix), "time") for suffix in ["", EXPERT])
        times_us = [own_time(output) for output in [built, *self.outputs("time"), expert]]
        self.row = [f"{time_us:.1f} us" for time_us in times_us]
        self.row += [f"{times_us[3] / times_us[1]:.0%}", self.result["kernels"][0]["main_cause"]]

    def check(self) -> None:
        gain = (self.result["program"] or {}).get("speedup")
        run, patched = (output.split()[-1] for output in self.outputs("second"))
        self.row = [f"{gain:.2f}x" if gain else "", run, patched if self.is_patched() else ""]
        self.row.append("; ".join(one["skipped"] for one in self.result["kernels"] if one["skipped"]))


def for_each(cases: list[Case], step: Callable[[Case], None], at_once: int | None = 1) -> None:
    """A failure is its case's row."""

    def attempt(case: Case) -> None:
        try:
            step(case)
        except RuntimeError as error:
            case.row, case.has_failed = [" ".join(str(error).split())], True

    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(attempt, [case for case in cases if not case.has_failed]))


def stereo_rows(warptune: Warptune, options: list[str]) -> list[list[str]]:
    folder = warptune.folder
    build = str(folder / "build")

    def built_as(program: str) -> str:
        output_of("cmake", "--build", build, "--parallel")
        return str(shutil.copy(f"{build}/depth", folder / program))

    def same_hashes(*outputs: str) -> None:
        if len({output.partition("disp")[2] for output in outputs}) != 1:
            raise RuntimeError(f"the hashes differ:\n{''.join(outputs)}")

    def edited(program: str) -> str:
        source = folder / "src/stereo.cu"
        text = source.read_text()
        source.write_text(text.replace("1024.f", "512.f"))
        program = built_as(program)
        source.write_text(text)
        return program

    output_of(
        "cmake", str(folder), "-B", build, "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CUDA_ARCHITECTURES=native"
    )
    plain_edited, plain = edited("plain_edited"), built_as("plain")
    reported = warptune.tune("stereo", *options, "--bit-identical", "--", "build/depth")["program"]
    clocks = [reported, reported["host"], next(iter(reported["timers"]), None)]
    gains = [f"{times['speedup']:.2f}x" if times else "" for times in clocks]
    print_table(["`tune` reports for stereo", "By the host's clock", "By its own timer"], [gains])
    warptune.run("stereo", "apply", "--write")
    patched = built_as("patched")
    rows = []
    for size, graph in [("1280 720", []), ("1280 720", ["USE_GRAPH=1"]), ("641 479", [])]:
        as_built, as_patched = (
            ["env", *graph, program, "100", *size.split()] for program in [plain, patched]
        )
        rounds = [
            [output_of(*as_built), warptune.run("stereo", "run", "--", *as_built), output_of(*as_patched)]
            for _ in range(STEREO_ROUNDS)
        ]
        same_hashes(*(output for outputs in rounds for output in outputs))
        times_ms = [statistics.median(map(own_time, outputs)) for outputs in zip(*rounds, strict=True)]
        name = size.replace(" ", "x") + (", as a graph" if graph else "")
        rows.append(
            [name, *(f"{time_ms:.3f} ms" for time_ms in times_ms), f"{times_ms[0] / times_ms[1]:.2f}x"]
        )

    # An edit must show, whether the winners come from the patch or from `run`.
    same_hashes(
        output_of(plain_edited, "2"),
        warptune.run("stereo", "run", "--", plain_edited, "2"),
        output_of(edited("patched_edited"), "2"),
    )
    return rows


def main() -> None:
    options = parser(__doc__)
    options.add_argument("names", nargs="*", help="of programs or their folders; default: all")
    options.add_argument("--budget", help="for each program")
    options.add_argument("--coverage", default="95", help="for stereo")
    options.add_argument("--jobs", type=int, default=1, help="cases to tune at once; each is timed alone")
    options.add_argument(
        "--cases", type=Path, default=ROOT / "tests/cases", help="a folder laid out likewise"
    )
    given = options.parse_args()
    budget = ["--budget", given.budget] if given.budget else []
    warptune = Warptune(given)

    def is_wanted(*names: str) -> bool:
        return not given.names or any(name in given.names for name in names)

    def cases_in(*groups: str) -> list[Case]:
        cases = []
        for group in groups:
            for source in sorted(given.cases.glob(f"{group}/*.cu")):
                name = source.stem
                if "int main(" in source.read_text() and not name.endswith(EXPERT) and is_wanted(name, group):
                    own = warptune.in_copy(given.cases, name)
                    cases.append(Case(own, own.folder / group / source.name))
        return cases

    timed, checked = cases_in("by_hand"), cases_in("second_call", "ordinary")
    for_each(timed + checked, Case.build_as_given, at_once=None)
    for_each(timed + checked, lambda case: case.tune(budget), given.jobs)
    for_each(timed + checked, Case.build_patched, at_once=None)
    for_each(timed, Case.time)
    for_each(checked, Case.check, given.jobs)
    print_table(
        ["Program", "As built", "Under `run`", "Patched", "The expert's", "Of its speed", "First finding"],
        [[case.source.stem, *case.row] for case in timed],
    )
    print_table(
        ["Program", "Gain", "Under `run`", "Patched", "Skipped"],
        [[case.source.stem, *case.row] for case in checked],
    )
    if is_wanted("stereo"):
        rows = stereo_rows(
            warptune.in_copy(given.cases / "stereo", "stereo"), [*budget, "--coverage", given.coverage]
        )
        print_table(["A frame of", "As built", "Under `run`", "Patched", "Gain"], rows)
    if failed := [case.source.stem for case in timed + checked if case.has_failed]:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
