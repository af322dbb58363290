"""Writes one call from Python as a problem file, with copies of its arrays."""

import ctypes
import json
import keyword
import math
import numbers
import os
import struct
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ._arrays import HOST, Place, copy_lead_bytes, copy_to_host, joined, kinds, value_bytes
from ._command import InputError, Json
from ._parameters import CODES, Parameter, decode, plain_scalar, require_elements, wrong_count
from ._source import Source

Extents = int | str | Sequence[int | str]

# A buffer is tuned at this alignment, so a view that has less starts within one.
_ALIGN_BYTES = 512
_RESERVED_NAMES = {"i", "arch", "normal", "permutation", *keyword.kwlist}


class ProblemWriter:
    def __init__(self, folder: Path, source: Source, signature: Json, args: Sequence[Any]) -> None:
        self._folder = folder
        self._source = source
        self._signature = signature
        self._parameters = [Parameter(parameter) for parameter in signature["parameters"]]
        if len(args) != len(self._parameters):
            raise wrong_count(signature["kernel"], self._parameters, args)
        self._args: Json = {}
        self._sizes: dict[str, int] = {}
        self._places: dict[int, Place] = {}
        for index, (parameter, value) in enumerate(zip(self._parameters, args, strict=True)):
            with parameter.named_in_errors():
                if parameter.scalar == "pointer":
                    self._add_array(index, value)
                else:
                    self._add_value(parameter, value)

    def device(self) -> int | None:
        devices = {device for _, _, device in self._places.values()} - {HOST}
        if len(devices) > 1:
            raise InputError(f"the arrays are on several GPUs: {sorted(devices)}")
        return devices.pop() if devices else None

    def write(
        self, grid: Extents, block: Extents, shared_mem: int | str, symbols: Mapping[str, Any], keys: Json
    ) -> Path:
        grid, block = _extents(grid), _extents(block)
        # These keep its winners apart from those of other launches.
        keyed = {"memory_bytes": self._write_buffers()}
        for axis, blocks, threads in zip("xyz", [*grid, 1, 1], [*block, 1, 1], strict=False):
            if isinstance(blocks, int) and isinstance(threads, int):
                keyed[f"threads_{axis}"] = blocks * threads
        self._sizes |= {name: size for name, size in keyed.items() if name not in self._args}
        problem = {
            "source": os.path.relpath(self._source.file, self._folder.resolve()),
            "kernel": self._signature["kernel"],
            "include_dirs": [os.path.abspath(folder) for folder in self._signature["include_dirs"]],
            "options": self._signature["options"],
            **keys,
            "sizes": self._sizes,
            "launch": {"grid": grid, "block": block, "shared_bytes": shared_mem},
            "symbols": self._write_symbols(symbols),
        }
        file = self._folder / "problem.toml"
        text = f"{_toml_lines(problem)}\n[args]\n{_toml_lines(self._args)}"
        file.write_text(text, encoding="utf-8")
        return file

    def _add_array(self, index: int, array: Any) -> None:
        name = self._parameters[index].name
        self._args[name] = "null"
        if array is None or not (place := kinds.of(array).place(array))[1]:
            return
        self._places[index] = place
        # float64 for float, and int64 for int, are the defaults of NumPy and CuPy.
        pointee = self._signature["pointees"].get(name)
        item_bytes = getattr(array, "itemsize", 1) // (
            2 if "complex" in str(getattr(array, "dtype", "")) else 1
        )
        if pointee and plain_scalar(pointee) and 1 < pointee["size_bytes"] != item_bytes > 1:
            raise InputError(f"it was given an array of {array.dtype}; convert it, or pass a view as bytes")

    def _add_value(self, parameter: Parameter, value: Any) -> None:
        data = parameter.encode(value)
        by_path: dict[str, list[Any]] = {}
        for field in parameter.fields:
            step_bytes = struct.calcsize(CODES.get(field["scalar"], "H"))
            for position in range(field["count"]):
                number = decode(field["scalar"], data, field["offset_bytes"] + position * step_bytes)
                if field["scalar"] == "pointer" and number:
                    raise InputError(
                        f"its '{field['path']}' is a pointer; use `warptune tune -- python SCRIPT`"
                    )
                by_path.setdefault(field["path"], []).append(
                    "null" if field["scalar"] == "pointer" else number
                )
        self._args[parameter.name] = {}
        for path, items in by_path.items():
            table = self._args
            *outer, last = [parameter.name, *path.split(".")] if path else [parameter.name]
            for key in outer:
                table = table.setdefault(key, {})
            table[last] = items if len(items) > 1 else items[0]
        # As a size, it can be used in the launch's expressions, and asked for in a query.
        number = self._args[parameter.name]
        if type(number) is int and 0 < number < 2**63 and parameter.name not in _RESERVED_NAMES:
            self._sizes[parameter.name] = number
            self._args[parameter.name] = parameter.name

    def _write_buffers(self) -> int:
        """Arrays that overlap stay one piece of memory. Returns the bytes of them all."""
        total_bytes = 0
        for (start, size_bytes, device), indices in joined(self._places):
            owner = self._parameters[indices[0]].name
            pointees = [self._signature["pointees"].get(self._parameters[index].name) for index in indices]
            element_bytes = pointees[0]["size_bytes"] if pointees[0] else 1
            lead_bytes = copy_lead_bytes(start, indices) if device == HOST else start % _ALIGN_BYTES
            lead_bytes -= lead_bytes % element_bytes
            memory = (ctypes.c_char * (-(-(lead_bytes + size_bytes) // element_bytes) * element_bytes))()
            copy_to_host(ctypes.addressof(memory) + lead_bytes, (start, size_bytes, device))
            (self._folder / f"{owner}.bin").write_bytes(memory)
            total_bytes += len(memory)
            for index, pointee in zip(indices, pointees, strict=True):
                name = self._parameters[index].name
                self._args[name] = {"file": f"{owner}.bin"} if name == owner else {"same_as": owner}
                if offset_bytes := lead_bytes + self._places[index][0] - start:
                    self._args[name]["offset_bytes"] = offset_bytes
                if not pointee:
                    self._args[name]["type"] = "unsigned char"
        return total_bytes

    def _write_symbols(self, symbols: Mapping[str, Any]) -> Json:
        initialised = self._signature["initialised"] if self._source.has_module else []
        for name in [*self._signature["variables"], *initialised]:
            if name not in symbols:
                raise InputError(
                    f"the tuned kernel gets its own copy of the variable '{name}'; "
                    f"give its value, as in symbols={{'{name}': array}}"
                )
        table = {}
        for number, (name, value) in enumerate(symbols.items()):
            require_elements(name, value, self._signature["elements"].get(name))
            table[name] = {"file": f"symbol-{number}.bin"}
            (self._folder / table[name]["file"]).write_bytes(value_bytes(value))
        return table


def _extents(given: Extents) -> list[int | str]:
    extents = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [int(one) or 1 if isinstance(one, numbers.Integral) else one for one in extents]


def _toml_lines(table: Json) -> str:
    return "".join(f"{_toml(key)} = {_toml(value)}\n" for key, value in table.items())


def _toml(value: Any) -> str:
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, numbers.Integral):
        return str(value) if int(value) < 2**63 else f'"{value}"'
    if isinstance(value, numbers.Real):
        return repr(float(value)) if math.isfinite(value) else f"\"float('{value}')\""
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    if hasattr(value, "__iter__"):
        return "[" + ", ".join(map(_toml, value)) + "]"
    raise InputError(f"{value!r} is not a number, a name or a list of them")
