#!/usr/bin/env python3
"""Tunes the five templates, or users' own kernels, and prints each winner beside its floor."""

from pathlib import Path

from common import ROOT, Json, Warptune, output_of, parser, print_table, winner_cell
from exports import build_exports, check_exports, profile_exports

WORKLOADS = {
    "gather-random": ["gather"],
    "gather-smooth": ["gather", "--input", "smooth"],
    "strided-1": ["strided"],
    "strided-17": ["strided", "--size", "stride=17"],
    "indexed": ["indexed"],
    "pitched": ["pitched"],
    "records": ["records"],
}

# One element, and primes.
AWKWARD_SIZES = {
    "gather": ["cols=1 rows=1 levels=1", "cols=1009 rows=211 levels=53"],
    "strided": ["n=1", "n=100003"],
    "indexed": ["rows=1 length=1 count=1", "rows=10007 length=67 count=1000003"],
    "pitched": ["width=1 height=1 depth=1", "width=509 height=383 depth=7"],
    "records": ["n=1", "n=100003"],
}


def thrust_gather_us(warptune: Warptune, run_name: str, result: Json) -> float:
    export, program = warptune.folder / f"{run_name}-data.cu", warptune.folder / f"{run_name}-thrust"
    warptune.run(run_name, "export", "gather", "-o", str(export))
    source = ROOT / "tools/benchmarks/thrust_gather.cu"
    output_of(
        "nvcc", f"-arch={result['arch']}", "-O2", f'-DEXPORT="{export}"', str(source), "-o", str(program)
    )
    return float(
        output_of(str(program), *(str(result["sizes"][name]) for name in ["cols", "rows", "levels"]))
    )


def tune_words(warptune: Warptune, name: str) -> list[str]:
    """A source file is built with plain nvcc, and tuned from the running program."""
    if not name.endswith(".cu"):
        return WORKLOADS.get(name, [name])
    program = warptune.folder / f"{Path(name).stem}-program"
    output_of("nvcc", name, "-o", str(program))
    return [name, "-o", f"{program}.capture", "--", str(program)]


def floor_cells(result: Json) -> list[str]:
    floor_us = result["moved_bytes"] / result["copy_gb_per_s"] / 1e3
    winners = [winner for winner in [result["best"], result["best_relaid"]] if winner]
    return [f"{floor_us:.1f} us", " / ".join(f"{floor_us / winner['time_us']:.0%}" for winner in winners)]


def print_winners(runs: dict[str, Json], thrust_us: dict[str, float]) -> None:
    first = next(iter(runs.values()))
    print(f"{first['device']}, copying at {first['copy_gb_per_s']:.0f} GB/s\n")
    # Only the templates state the bytes that they must move.
    with_floors = all(name in WORKLOADS for name in runs)
    rows = [
        [
            name,
            f"{run['original']['time_us']:.1f} us",
            winner_cell(run["best"]),
            winner_cell(run["best_relaid"]),
        ]
        + (floor_cells(run) if with_floors else [])
        + ([f"{thrust_us[name]:.1f} us" if name in thrust_us else ""] if thrust_us else [])
        for name, run in runs.items()
    ]
    heading = ["Workload", "Original", "Drop-in", "Re-laid"] + (
        ["Floor", "Share of the floor"] if with_floors else []
    )
    print_table(heading + (["`thrust::gather`"] if thrust_us else []), rows)


def print_pace(runs: dict[str, Json], short_runs: dict[str, Json]) -> None:
    rows = []
    for name, run in runs.items():
        verified = run["counts"]["ok"]
        rows.append([name, f"{run['process_s']:.1f} s", f"{verified} of {run['measured']}"])
        rows[-1] += [f"{verified / run['search_s']:.0f}", f"{run['measuring_s'] / run['search_s']:.0%}"]
        if name in short_runs:
            pairs = [(run[key], short_runs[name][key]) for key in ["best", "best_relaid"] if run[key]]
            shares = [min(1, full["time_us"] / short["time_us"]) if short else 0.0 for full, short in pairs]
            rows[-1].append(" / ".join(f"{share:.1%}" for share in shares))
    heading = ["Workload", "Tuning time", "Verified", "Verified a second", "GPU worker busy"]
    print_table(heading + (["Short run's share of the best speed"] if short_runs else []), rows)


def print_against(runs: dict[str, Json], earlier_runs: dict[str, Json]) -> None:
    def figures(run: Json) -> list[float | None]:
        times_us = [run[key]["time_us"] if run[key] else None for key in ["best", "best_relaid"]]
        return [*times_us, run["counts"]["ok"] / run["search_s"]]

    def cell(before: float | None, now: float | None) -> str:
        change = f" ({now / before - 1:+.1%})" if before and now else ""
        return " / ".join(f"{figure:.1f}" if figure else "none" for figure in [before, now]) + change

    rows = [[name, *map(cell, figures(earlier_runs[name]), figures(run))] for name, run in runs.items()]
    print_table(["The other build / this", "Drop-in, us", "Re-laid, us", "Verified a second"], rows)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("only", nargs="*", help=f"problem or .cu files, or some of: {', '.join(WORKLOADS)}")
    options.add_argument("--budget", help="default: warptune's own")
    options.add_argument("--short", metavar="BUDGET", help="tune again with this budget and another seed")
    options.add_argument("--against", type=Path, metavar="WARPTUNE", help="take turns with another build")
    options.add_argument("--exports", action="store_true", help="run self-tests and compute-sanitizer")
    options.add_argument("--profile", action="store_true", help="read counters with Nsight Compute")
    options.add_argument("--awkward", action="store_true", help="tune at one element and at primes instead")
    given = options.parse_args()
    warptune = Warptune(given)
    chosen = {Path(name).stem: tune_words(warptune, name) for name in given.only or WORKLOADS}
    if given.awkward:
        chosen = {
            f"{name}-{label}": [name, "--size", sizes.replace(" ", ",")]
            for name, both in AWKWARD_SIZES.items()
            for label, sizes in zip(["one", "primes"], both, strict=True)
        }

    budget = ["--budget", given.budget] if given.budget else []
    runs, earlier_runs = {}, {}
    for name, words in chosen.items():
        if given.against:
            earlier_runs[name] = warptune.of_build(given.against).tune(f"{name}-earlier", *budget, *words)
        runs[name] = warptune.tune(name, *budget, *words)
    if earlier_runs:
        print_against(runs, earlier_runs)
    gathers = [name for name in runs if chosen[name][0] == "gather" and not given.awkward]
    print_winners(runs, {name: thrust_gather_us(warptune, name, runs[name]) for name in gathers})
    short_runs = {
        name: warptune.tune(f"{name}-short", "--budget", given.short, "--seed", "1", *words)
        for name, words in chosen.items()
        if given.short
    }
    print_pace(runs, short_runs)

    exports = (
        build_exports(warptune, runs, {} if given.awkward else AWKWARD_SIZES)
        if given.exports or given.profile
        else []
    )
    if given.exports:
        check_exports(exports)
    if given.profile:
        profile_exports(exports)


if __name__ == "__main__":
    main()
