"""`tune`: hands one call to the command as a problem file, and loads the winner."""

import contextlib
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _driver
from ._command import (
    Error,
    FilePath,
    InputError,
    Json,
    Listener,
    database_path,
    option_words,
    run,
    run_for_json,
)
from ._display import framed, progress_listener
from ._kernel import Kernel, load
from ._problem import Extents, ProblemWriter
from ._records import Explanation, Finding, Record, Timing, Winner
from ._source import source_of


class Result(Record):
    """The keys of `warptune tune --json`, the winner to call, and the report. A notebook shows the report."""

    name: str
    device: str
    sizes: dict[str, int]
    cache: str
    elapsed_s: float
    copy_gb_per_s: float
    counts: dict[str, int]
    measured: int
    reused: int
    ended: str
    notes: list[str]
    warnings: list[str]
    failures: list[Json]

    def __init__(self, json: Json, kernel: Kernel, report_html: str) -> None:
        super().__init__(json)
        self.original = Timing(json["original"])
        self.best = Winner(json["best"])
        self.best_energy = Winner(json["best_energy"]) if json["best_energy"] else None
        self.explanation = Explanation(json["explanation"]) if json["explanation"] else None
        self.findings: list[Finding] = self.explanation.findings if self.explanation else []
        self.kernel = kernel
        self.report_html = report_html

    def __repr__(self) -> str:
        outcome = (
            "nothing beat the original"
            if self.best.is_original
            else f"tuned {self.best.time_us:.1f} us, a speed-up of {self.best.speedup:.2f}"
        )
        heading = f"{self.name} on {self.device}: original {self.original.time_us:.1f} us, {outcome}"
        lines = [finding.text for finding in self.findings] + [f"warning: {text}" for text in self.warnings]
        return "\n  ".join([heading, *lines])

    def _repr_html_(self) -> str:
        return framed(self.report_html)


def tune(
    kernel: Any,
    grid: Extents,
    block: Extents,
    args: Sequence[Any],
    params: Mapping[str, Iterable[int | float | bool | str]] | None = None,
    *,
    name: str | None = None,
    shared_mem: int | str = 0,
    options: Sequence[str] = (),
    symbols: Mapping[str, Any] | None = None,
    constraints: Sequence[str] = (),
    any_size: bool = False,
    varying: Sequence[str] = (),
    budget: str | int | None = None,
    objective: str | None = None,
    energy: bool | None = None,
    strategy: str | None = None,
    seed: int | None = None,
    tolerance: float | None = None,
    bit_identical: bool = False,
    float_math: bool = False,
    cache: str | None = None,
    fresh: bool = False,
    device: int | None = None,
    db: FilePath | None = None,
    store_as: str | None = None,
    folder: FilePath | None = None,
    progress: bool | Listener = True,
) -> Result:
    """Tunes `kernel(grid, block, args)` on copies of its arrays, and stores and loads the winner.

    `kernel` is source text, a Path or a CuPy RawKernel. Ctrl-C ends the search with the best so far.
    """
    path = database_path(db)
    with _work_folder(folder) as work:
        source = source_of(kernel, name, options, work)
        values = {param: list(given) for param, given in (params or {}).items()}
        signature = source.signature(values)
        writer = ProblemWriter(work, source, signature, args)
        device = next(
            one for one in (device, writer.device(), _driver.current_device(), 0) if one is not None
        )
        keys = {
            "name": store_as or re.sub(r"\W+", "_", signature["kernel"]).rstrip("_"),
            "params": values,
            "constraints": constraints,
            "any_size": any_size,
            "varying": varying,
        }
        problem = writer.write(grid, block, shared_mem, symbols or {}, keys)
        searching = option_words(budget=budget, strategy=strategy, seed=seed, cache=cache, fresh=bool(fresh))
        searching += option_words(objective=objective, energy=energy, no_energy=energy is False)
        checking = option_words(
            tolerance=tolerance, bit_identical=bool(bit_identical), float_math=bool(float_math)
        )
        json = run_for_json(
            [
                "tune",
                str(problem),
                "--drop-in",
                "--no-mpi",
                *searching,
                *checking,
                *option_words(db=path, device=device),
            ],
            progress if callable(progress) else progress_listener() if progress else None,
        )
    # Where the meter has failed, the fastest stands, and a warning says so.
    if not json["best_energy"]:
        objective = None
    # At once, since a later run under this name replaces the winner.
    winner = load(
        json["name"], path, sizes=json["sizes"], device=device, cache=json["cache"], objective=objective
    )
    for symbol, value in (symbols or {}).items():
        winner.set_symbol(symbol, value)
    this_run = option_words(db=path, size=json["sizes"], device=json["device"], cache=json["cache"])
    return Result(json, winner, run(["report", json["name"], "--output=-", *this_run]))


@contextlib.contextmanager
def _work_folder(kept: FilePath | None) -> Iterator[Path]:
    if kept is not None:
        folder = Path(kept).absolute()
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{kept} is not an empty folder")
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="warptune-") as temporary:
        try:
            yield Path(temporary)
        except Error as error:
            # Its files are gone by the time that the message is read.
            message = re.sub(r"problem\.toml(:\d+)*: ", "", str(error).replace(f"{temporary}/", ""))
            raise type(error)(message) from None
