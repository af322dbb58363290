#!/usr/bin/env python3
"""Compares the sectors per request that warptune samples with those that Nsight Compute counts."""

import csv
import json
import sys
from pathlib import Path

from common import ROOT, Json, Warptune, output_of, parser, print_table

PROGRAMS = sorted((ROOT / "tests/cases/slow").glob("*.cu"))
DIRECTIONS = {"ld": False, "st": True}
TOLERANCE = 0.1


def metric(what: str, direction: str) -> str:
    return f"l1tex__t_{what}_pipe_lsu_mem_global_op_{direction}.sum"


def profile(program: Path) -> dict[str, float]:
    """The counts of the program's first launch."""
    metrics = [metric(what, direction) for what in ["sectors", "requests"] for direction in DIRECTIONS]
    text = output_of(
        *["ncu", "--csv", "--print-units", "base", "--metrics", ",".join(metrics)],
        *["--launch-count", "1", "--kill", "yes", str(program)],
    )
    lines = csv.DictReader(line for line in text.splitlines() if line.startswith('"'))
    return {line["Metric Name"]: float(line["Metric Value"].replace(",", "")) for line in lines}


def sampled(explanation: Json, is_store: bool) -> tuple[float, float]:
    """The sectors and the requests of all buffers together."""
    traffic = [one for one in explanation["traffic"] if one["is_store"] == is_store]
    return (
        sum(one["requests"] * one["sectors_per_request"] for one in traffic),
        sum(one["requests"] for one in traffic),
    )


def main() -> int:
    arguments = parser(__doc__)
    arguments.add_argument("sources", nargs="*", type=Path, default=PROGRAMS, help="programs of one kernel")
    arguments.add_argument("--budget", default="8", help="for each `warptune tune`")
    arguments.add_argument("--results", type=Path, help="a folder with NAME.json from `tune --json`, to use")
    options = arguments.parse_args()
    warptune = Warptune(options)

    rows, findings, errors = [], [], []
    for source in options.sources:
        name = source.stem
        program = warptune.folder / name
        output_of("nvcc", str(source), "-o", str(program))
        counted = profile(program)
        words = ["tune", str(source), "--json", "--budget", options.budget, "--", str(program)]
        result = json.loads(
            (options.results / f"{name}.json").read_text() if options.results else warptune.run(name, *words)
        )
        explanation = result["explanation"]
        if not explanation:
            raise RuntimeError(f"{name} has no explanation: {result['warnings']}")
        findings.append([f"`{name}`", explanation["findings"][0]["text"]])
        for direction, is_store in DIRECTIONS.items():
            sectors, requests = sampled(explanation, is_store)
            true_requests = counted[metric("requests", direction)]
            if not requests and not true_requests:
                continue
            ratio = sectors / max(requests, 1)
            true_ratio = counted[metric("sectors", direction)] / max(true_requests, 1)
            errors.append(ratio / true_ratio - 1 if true_ratio else 1)
            rows.append(
                [f"`{name}`", "stores" if is_store else "loads", f"{requests:.0f} / {true_requests:.0f}"]
                + [f"{ratio:.2f} / {true_ratio:.2f}", f"{errors[-1]:+.1%}"]
            )
    print_table(
        ["Program", "", "Requests, warptune / ncu", "Sectors a request, warptune / ncu", "Off by"], rows
    )
    print_table(["Program", "First finding"], findings)
    return 1 if any(abs(error) > TOLERANCE for error in errors) else 0


if __name__ == "__main__":
    sys.exit(main())
