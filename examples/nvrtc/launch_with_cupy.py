"""Runs what `warptune export NAME --nvrtc` writes, for a kernel of CuPy arrays and NumPy scalars.

kernel = TunedKernel("blur.json")
route = kernel(grid, block, (out, image, numpy.int32(width), numpy.int32(height)))

The file holds code and expressions that are run, so trust it as you would a source file.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cupy
import numpy

Json = dict[str, Any]
FUNCTIONS = {"ceil_div": lambda a, b: -(-a // b), **vars(math)}


class TunedKernel:
    def __init__(self, file: str) -> None:
        self.form = json.loads(Path(file).read_text())
        if any(route["variables"] for route in self.form["routes"]):
            raise ValueError("this example sets no __constant__ or __device__ variables")
        launches = [step for route in self.form["routes"] for step in route["steps"] if "kernel" in step]
        self.module = cupy.RawModule(
            code=self.form["source"],
            options=tuple(self.form["options"]),
            name_expressions=sorted({step["kernel"] for step in launches}),
        )

    def __call__(
        self, grid: Sequence[int], block: Sequence[int], arguments: Sequence[Any], shared: int = 0
    ) -> str:
        """Launches the first route that serves the call, and gives its label."""
        arrays = {buffer["name"]: arguments[buffer["parameter"]] for buffer in self.form["buffers"]}
        names = {
            **FUNCTIONS,
            **{scalar["name"]: arguments[scalar["parameter"]].item() for scalar in self.form["scalars"]},
            **{name: SimpleNamespace(length=array.size) for name, array in arrays.items()},
            "gridDim": axes(grid),
            "blockDim": axes(block),
            "launch": SimpleNamespace(shared_bytes=shared),
        }
        for route in self.form["routes"]:
            try:
                if not all(passes(check, arrays, names) for check in route["checks"]):
                    continue
                launches = [self.prepare(step, arguments, names) for step in route["steps"]]
            except (ArithmeticError, NotImplementedError):
                continue
            for kernel, own_grid, own_block, values, own_shared in launches:
                kernel(own_grid, own_block, values, shared_mem=own_shared)
            return str(route["label"])
        raise ValueError("the device cannot take this launch")

    def prepare(self, step: Json, arguments: Sequence[Any], names: Json) -> tuple[Any, ...]:
        if step["kind"] != "launch":
            raise NotImplementedError
        kernel = self.module.get_function(step["kernel"])
        grid, block = (tuple(eval(axis, names) for axis in step[key]) for key in ("grid", "block"))
        if min(grid + block) < 1 or max(grid[1:]) > 65535 or math.prod(block) > kernel.max_threads_per_block:
            raise OverflowError
        values = tuple(value_of(argument, arguments, names) for argument in step["arguments"])
        return kernel, grid, block, values, eval(step["shared_bytes"], names)


def axes(sizes: Sequence[int]) -> SimpleNamespace:
    x, y, z = (*sizes, 1, 1)[:3]
    return SimpleNamespace(x=x, y=y, z=z)


def passes(check: Json, arrays: Json, names: Json) -> bool:
    if check["kind"] == "condition":
        return bool(eval(check["condition"], names))
    array = arrays[check["buffer"]]
    if check["kind"] == "known_length":
        return bool(array.size)
    if check["kind"] == "aligned":
        return bool(array.data.ptr % check["bytes"] == 0)
    other = arrays[check["other"]]
    if check["kind"] == "same_start":
        return bool(array.data.ptr == other.data.ptr)
    return not cupy.may_share_memory(array, other)


def value_of(argument: Json, arguments: Sequence[Any], names: Json) -> Any:
    if "parameter" in argument:
        return arguments[argument["parameter"]]
    if "value" not in argument:
        raise NotImplementedError  # textures and scratch memory
    kind, bits = argument["type"][0], argument["type"][1:]
    dtype = numpy.dtype("?" if kind == "b" else f"{kind}{int(bits) // 8}")
    return dtype.type(eval(argument["value"], names))
