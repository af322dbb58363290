"""What the GPU benchmarks share: running warptune in a scratch folder, and printing tables."""

import argparse
import copy
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--warptune", type=Path, default=ROOT / "build/warptune")
    result.add_argument("--keep", type=Path, help="a folder for the databases, exports and JSON results")
    return result


class Warptune:
    """Each run has a database of its own and no compile cache, so none gains from another."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.command: Path = options.warptune.resolve()
        self._scratch = tempfile.TemporaryDirectory()
        self.folder: Path = (options.keep or Path(self._scratch.name)).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self._working_folder: Path | None = None

    def in_copy(self, sources: Path, name: str) -> "Warptune":
        """One that works in a copy of these sources."""
        other = copy.copy(self)
        other.folder = other._working_folder = shutil.copytree(sources, self.folder / name)
        return other

    def of_build(self, command: Path) -> "Warptune":
        other = copy.copy(self)
        other.command = command.resolve()
        return other

    def run(self, run_name: str, *words: str) -> str:
        environment = {"WARPTUNE_DB": str(self.folder / f"{run_name}.db"), "WARPTUNE_CACHE": "off"}
        return output_of(str(self.command), *words, environment=environment, folder=self._working_folder)

    def tune(self, run_name: str, *words: str) -> Json:
        """Adds `process_s`, the time from the start of the process to its end."""
        (self.folder / f"{run_name}.db").unlink(missing_ok=True)
        start = time.perf_counter()
        result: Json = json.loads(self.run(run_name, "tune", "--json", *words))
        result["process_s"] = time.perf_counter() - start
        (self.folder / f"{run_name}.json").write_text(json.dumps(result))
        print(f"tuned {run_name} in {result['process_s']:.1f} s", file=sys.stderr)
        return result


def output_of(*command: str, environment: dict[str, str] | None = None, folder: Path | None = None) -> str:
    variables = os.environ | (environment or {})
    done = subprocess.run(command, capture_output=True, text=True, env=variables, cwd=folder)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)}: exit status {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    for row in [heading, ["---"] * len(heading), *rows]:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def winner_cell(winner: Json | None) -> str:
    return f"{winner['time_us']:.1f} us, {winner['speedup']:.2f}x" if winner else ""
