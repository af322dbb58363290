"""The command's JSON as typed objects."""

from collections.abc import Iterator, Mapping
from typing import Any

from ._command import FilePath, Json, database_path, option_words, run_for_json

Config = dict[str, int | float | bool | str]


class Record(Mapping[str, Any]):
    """Every key of the JSON is an attribute. As a mapping, it is the JSON itself."""

    def __init__(self, json: Json) -> None:
        vars(self).update(json)
        self._json = json

    def __getitem__(self, key: str) -> Any:
        return self._json[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._json)

    def __len__(self) -> int:
        return len(self._json)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._json})"


class Timing(Record):
    time_us: float
    time_interval_us: list[float]
    gb_per_s: float | None
    energy_j: float | None
    energy_interval_j: list[float] | None


class Winner(Timing):
    config: Config
    speedup: float
    speedup_interval: list[float]
    is_original: bool
    bit_identical: bool
    reorders_sums: bool
    races: bool
    fixed_scalars: list[str]
    general: Json | None


class Finding(Record):
    kind: str
    subject: str
    text: str
    file: str
    line: int


class Explanation(Record):
    registers: int
    local_bytes: int
    occupancy: float
    waves: float
    traffic: list[Json]

    def __init__(self, json: Json) -> None:
        super().__init__(json)
        self.findings = [Finding(finding) for finding in json["findings"]]


class Answer(Record):
    """The keys of `warptune query --json`."""

    name: str
    match: str
    config: Config
    grid: list[int]
    block: list[int]
    shared_bytes: int
    needs: str
    stale: str | None
    replayed: bool
    races: bool
    time_us: float | None
    speedup: float | None
    device: str
    sizes: dict[str, int]
    tuned_sizes: dict[str, int]
    input: str
    cache: str
    notes: list[str]
    warnings: list[str]
    objective: str
    energy_j: float | None
    parameters: list[Json]
    buffers: dict[str, Json]


def query(
    name: str,
    db: FilePath | None = None,
    *,
    sizes: Mapping[str, int] | None = None,
    device: int | str | None = None,
    input: str | None = None,
    cache: str | None = None,
    relaid: bool = False,
    objective: str | None = None,
) -> Answer:
    """The stored winner for a device and sizes, as `warptune query` finds it."""
    options = option_words(
        db=database_path(db),
        size=sizes,
        device=device,
        input=input,
        cache=cache,
        relaid=relaid,
        objective=objective,
    )
    return Answer(run_for_json(["query", name, *options]))
