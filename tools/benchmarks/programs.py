#!/usr/bin/env python3
"""Takes the programs of tests/cases through `tune`, `run` and `apply`, and prints what their own clocks say.

A program fails if its output is wrong. With an argument it times itself, or makes another call.
"""

import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from common import ROOT, Json, Warptune, output_of, parser, print_table

EXPERT = "_by_hand"
FURTHER_OPTIONS = {"doubles": ["--float-math"]}


def own_time(output: str) -> float:
    found = re.search(r"([\d.]+) (?:us|ms/frame)", output)
    if not found:
        raise RuntimeError(f"the program printed no time:\n{output}")
    return float(found[1])


def build(source: Path) -> str:
    """A first line such as "Build with -rdc=true and part.cu." gives further options and files."""
    further = source.read_text().partition("\n")[0].partition("Build with ")[2].rstrip(".").split()
    files = [str(source.with_name(word)) for word in further if word.endswith(".cu")]
    options = [word for word in further if word.startswith("-")]
    output_of("nvcc", "-O3", "-arch=native", *options, str(source), *files, "-o", source.stem)
    return f"./{source.stem}"


def tune(warptune: Warptune, source: Path, budget: list[str]) -> Json:
    options = [*budget, *FURTHER_OPTIONS.get(source.stem, []), "--source", str(source)]
    return warptune.tune(source.stem, *options, "--", build(source))


def against_expert(warptune: Warptune, source: Path, budget: list[str]) -> list[str]:
    name, program = source.stem, f"./{source.stem}"
    kernel = tune(warptune, source, budget)["kernels"][0]
    built_us = own_time(output_of(program, "time"))
    tuned_us = own_time(warptune.run(name, "run", "--", program, "time"))
    warptune.run(name, "apply", "--write")
    patched_us = own_time(output_of(build(source), "time"))
    expert_us = own_time(output_of(build(source.with_stem(name + EXPERT)), "time"))
    times = [f"{time_us:.1f} us" for time_us in [built_us, tuned_us, patched_us, expert_us]]
    return [*times, f"{expert_us / tuned_us:.0%}", kernel["main_cause"]]


def patched_verdict(warptune: Warptune, source: Path) -> str:
    try:
        warptune.run(source.stem, "apply", "--write")
    except RuntimeError as refusal:
        return "not patched: " + " ".join(str(refusal).partition("\n")[2].split())
    return output_of(build(source), "second").split()[-1]


def checked(warptune: Warptune, source: Path, budget: list[str]) -> list[str]:
    result = tune(warptune, source, budget)
    gain = (result["program"] or {}).get("speedup")
    return [
        f"{gain:.2f}x" if gain else "",
        warptune.run(source.stem, "run", "--", f"./{source.stem}", "second").split()[-1],
        patched_verdict(warptune, source) if any(one["replaced"] for one in result["kernels"]) else "",
        "; ".join(one["skipped"] for one in result["kernels"] if one["skipped"]),
    ]


def stereo_rows(warptune: Warptune, budget: list[str]) -> list[list[str]]:
    def built_as(program: str) -> str:
        output_of("cmake", "--build", "build", "--parallel")
        return str(shutil.copy("build/depth", f"./{program}"))

    def same_hashes(*outputs: str) -> None:
        if len({output.partition("disp")[2] for output in outputs}) != 1:
            raise RuntimeError(f"the hashes differ:\n{''.join(outputs)}")

    output_of("cmake", "-B", "build", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CUDA_ARCHITECTURES=native")
    plain = built_as("plain")
    warptune.tune("stereo", *budget, "--bit-identical", "--", "build/depth")
    warptune.run("stereo", "apply", "--write")
    patched = built_as("patched")
    rows = []
    for size, graph in [("1280 720", []), ("1280 720", ["USE_GRAPH=1"]), ("641 479", [])]:
        commands = [["env", *graph, program, "100", *size.split()] for program in [plain, patched]]
        outputs = [output_of(*command) for command in commands]
        outputs.insert(1, warptune.run("stereo", "run", "--", *commands[0]))
        same_hashes(*outputs)
        times = [f"{own_time(output):.3f} ms" for output in outputs]
        gain = f"{own_time(outputs[0]) / own_time(outputs[1]):.2f}x"
        rows.append([size.replace(" ", "x") + (", as a graph" if graph else ""), *times, gain])

    # An edit must show, whether the winners come from the patch or from `run`.
    source = Path("src/stereo.cu")
    source.write_text(source.read_text().replace("1024.f", "512.f"))
    edited = built_as("edited")
    same_hashes(
        output_of(edited, "2", environment={"WARPTUNE_PATCH": "off"}),
        output_of(edited, "2"),
        warptune.run("stereo", "run", "--", edited, "2"),
    )
    return rows


def main() -> None:
    options = parser(__doc__)
    options.add_argument("names", nargs="*", help="of the programs; default: all")
    options.add_argument("--budget", help="for each program")
    options.add_argument(
        "--cases", type=Path, default=ROOT / "tests/cases", help="a folder laid out likewise"
    )
    given = options.parse_args()
    budget = ["--budget", given.budget] if given.budget else []
    warptune = Warptune(given)
    cases = given.cases.resolve()
    failed = []

    def rows_of(groups: list[str], row: Callable[[Warptune, Path, list[str]], list[str]]) -> list[list[str]]:
        """Each program gets a copy of its folder, since it is patched there. A failure is its row."""
        rows = []
        for source in [source for group in groups for source in sorted(cases.glob(f"{group}/*.cu"))]:
            name = source.stem
            is_program = "int main(" in source.read_text() and not name.endswith(EXPERT)
            if not is_program or (given.names and name not in given.names):
                continue
            os.chdir(shutil.copytree(cases, warptune.folder / name))
            try:
                rows.append([name, *row(warptune, source.relative_to(cases), budget)])
            except RuntimeError as error:
                rows.append([name, " ".join(str(error).split())])
                failed.append(name)
        return rows

    print_table(
        ["Program", "As built", "Under `run`", "Patched", "The expert's", "Of its speed", "First finding"],
        rows_of(["by_hand"], against_expert),
    )
    print_table(
        ["Program", "Gain", "Under `run`", "Patched", "Skipped"],
        rows_of(["second_call", "ordinary"], checked),
    )
    if not given.names or "stereo" in given.names:
        os.chdir(shutil.copytree(cases / "stereo", warptune.folder / "stereo"))
        print_table(
            ["A frame of", "As built", "Under `run`", "Patched", "Gain"], stereo_rows(warptune, budget)
        )
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
