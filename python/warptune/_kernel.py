"""A stored winner that is called as a CuPy RawKernel is. The C library makes the checks and the launch."""

import contextlib
import ctypes
import struct
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from . import _driver
from ._arrays import HOST, bare_address, copy_lead_bytes, joined, kinds, value_bytes
from ._command import FilePath, InputError, database_path
from ._library import Call, Size, check, library, load_kernel
from ._parameters import CODES, PACKING_ERRORS, Parameter, require_elements, wrong_count
from ._records import Answer, query

Dimensions = int | Sequence[int]

_pack_launch = struct.Struct("=6I2Q").pack_into  # from `grid` to `stream`
_LAUNCH_OFFSET_BYTES = Call.grid.offset
_COUNT_OFFSET_BYTES = Call.length_count.offset
_ONES = {1: (1, 1), 2: (1,), 3: ()}  # what a grid or a block of that length lacks


class _Frames(threading.local):
    """Each thread's own warptune_call. Its last field, the values and the lengths lie in a row."""

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        count = len(parameters)
        sizes_bytes = [parameter.size_bytes for parameter in parameters]
        lengths_at = ctypes.sizeof(Call) + sum(sizes_bytes) + _padding_bytes(parameters)
        memory = bytearray(lengths_at + count * ctypes.sizeof(Size))
        call = Call.from_buffer(memory)
        call.struct_size = ctypes.sizeof(Call)
        first = ctypes.addressof(call) + ctypes.sizeof(Call)
        call.arguments = (ctypes.c_void_p * count)(*(first + sum(sizes_bytes[:n]) for n in range(count)))
        call.argument_bytes = (ctypes.c_size_t * count)(*sizes_bytes)
        call.argument_count = count
        call.lengths = (Size * count).from_buffer(memory, lengths_at)
        self.frame = memory, ctypes.byref(call)


def _padding_bytes(parameters: Sequence[Parameter]) -> int:
    return -sum(parameter.size_bytes for parameter in parameters) % ctypes.alignment(Size)


def _packers(parameters: Sequence[Parameter], codes: Iterable[str]) -> list[Callable[..., None]]:
    """For each number of lengths, what writes that number, values with those codes, and the lengths."""
    values = f"=Q{''.join(codes)}{_padding_bytes(parameters)}x"
    return [struct.Struct(f"{values}{2 * n}Q").pack_into for n in range(len(parameters) + 1)]


class Kernel:
    """Call it with the original's grid, block and arguments, at any sizes.

    The winner runs where its checks pass, and otherwise the original does.
    """

    def __init__(self, answer: Answer, handle: ctypes.c_void_p, device: int) -> None:
        self.answer = answer
        self.device = device
        self._handle = handle
        self._launch = library().warptune_launch
        self._parameters = parameters = [Parameter(json) for json in answer.parameters]
        self._frames = _Frames(parameters)
        self._pack_values = _packers(parameters, (one.code for one in parameters))
        self._pack_encoded = _packers(parameters, (f"{one.size_bytes}s" for one in parameters))
        self._structs = [index for index, one in enumerate(parameters) if one.scalar not in CODES]
        self._names = [ctypes.create_string_buffer(one.name.encode()) for one in parameters]
        # A pointer that was null when it was tuned is no buffer, and has elements of no size.
        self._pointers = [
            (index, ctypes.addressof(name), buffer.get("offset_bytes", 0), buffer.get("element_bytes", 0))
            for index, (one, name) in enumerate(zip(parameters, self._names, strict=True))
            if one.scalar == "pointer"
            for buffer in [answer.buffers.get(one.name, {})]
        ]

    def __call__(
        self,
        grid: Dimensions,
        block: Dimensions,
        args: Sequence[Any],
        shared_mem: int = 0,
        stream: Any = None,
    ) -> None:
        """Queues the launch on `stream`, or else on the current stream of the first array's library."""
        values = list(args)
        if len(values) != len(self._parameters):
            raise wrong_count(self.answer.name, self._parameters, values)
        # A pool's arrays share an allocation, so the driver could not tell the library their lengths.
        lengths: list[int] = []
        cupy_array, own_device = kinds.cupy_array, self.device
        for index, name, offset_bytes, element_bytes in self._pointers:
            array = values[index]
            # The usual array is read in line: a call of `place` costs half a microsecond on a slow host.
            if (
                type(array) is cupy_array
                and element_bytes
                and array._c_contiguous
                and (data := array.data).device_id == own_device
            ):
                values[index] = data.ptr
                lengths += name, (offset_bytes + array.nbytes) // element_bytes
                if stream is None:
                    stream = kinds.cupy_stream(own_device).ptr
                continue
            if array is None or type(array) is int:
                values[index] = array or 0
                continue
            try:
                kind = kinds.get(type(array))
                if not kind and (address := bare_address(array)) is not None:
                    values[index] = address
                    continue
                kind = kind or kinds.add(array)
                values[index], size_bytes, device = kind.place(array)
            except InputError as error:
                raise self._parameters[index].refusal(str(error)) from None
            if device == own_device:
                if stream is None:
                    stream = kind.stream(array, device)
            elif not size_bytes:
                values[index] = 0
            elif device == HOST:
                return self._call_on_copies(grid, block, args, shared_mem)
            else:
                raise self._parameters[index].refusal(
                    f"it is on GPU {device}, and the kernel on {self.device}"
                )
            if element_bytes:
                lengths += name, (offset_bytes + size_bytes) // element_bytes
        if type(stream) is not int:
            stream = _stream_handle(stream, self.device)
        for index in self._structs:
            values[index] = self._encoded(index, values[index])

        memory, call_address = self._frames.frame
        count = len(lengths) // 2
        try:
            self._pack_values[count](memory, _COUNT_OFFSET_BYTES, count, *values, *lengths)
        except PACKING_ERRORS:
            encoded = [
                value if index in self._structs else self._encoded(index, value)
                for index, value in enumerate(values)
            ]
            self._pack_encoded[count](memory, _COUNT_OFFSET_BYTES, count, *encoded, *lengths)
        try:
            x, y, z = grid + _ONES[len(grid)] if type(grid) is tuple else _three(grid)
            u, v, w = block + _ONES[len(block)] if type(block) is tuple else _three(block)
            # As CuPy reads a grid or a block, 0 counts as 1.
            _pack_launch(
                memory,
                _LAUNCH_OFFSET_BYTES,
                x or 1,
                y or 1,
                z or 1,
                u or 1,
                v or 1,
                w or 1,
                shared_mem,
                stream,
            )
        except (*PACKING_ERRORS, KeyError):
            raise InputError(
                f"no launch has the grid {grid}, the block {block} and {shared_mem} bytes of shared memory"
            ) from None
        if status := self._launch(self._handle, call_address):
            check(status)

    @property
    def route(self) -> str:
        """What this thread's latest launch of any Kernel ran: "tuned", "general", "original" or "none"."""
        return str(library().warptune_last_route().decode())

    @property
    def route_reason(self) -> str:
        """Why that was not the tuned kernel, or ""."""
        return str(library().warptune_last_route_reason().decode(errors="replace"))

    def set_symbol(self, name: str, value: Any) -> None:
        """Sets this kernel's own copy of a __constant__ or __device__ variable. It waits for the device."""
        require_elements(name, value, self.answer.buffers.get(name, {}).get("element"))
        data = value_bytes(value)
        with _driver.idle_device(self.device):
            size_bytes = ctypes.c_size_t(len(data))
            check(library().warptune_set_symbol(self._handle, name.encode(), data, size_bytes, None))

    def __repr__(self) -> str:
        return f"<warptune.Kernel {self.answer.name} on GPU {self.device}>"

    def _encoded(self, index: int, value: Any) -> bytes:
        with self._parameters[index].named_in_errors():
            return self._parameters[index].encode(value)

    def _call_on_copies(
        self, grid: Dimensions, block: Dimensions, args: Sequence[Any], shared_mem: int
    ) -> None:
        places = {}
        for index, *_ in self._pointers:
            if args[index] is not None and bare_address(args[index]) is None:
                with self._parameters[index].named_in_errors():
                    places[index] = kinds.of(args[index]).place(args[index])
        on_host = {index: place for index, place in places.items() if place[1] and place[2] == HOST}
        written = [
            index
            for index in on_host
            if not self.answer.buffers.get(self._parameters[index].name, {}).get("read_only")
        ]
        for index in written:
            if not kinds.of(args[index]).is_writable(args[index]):
                raise self._parameters[index].refusal("the kernel may write it, and it is read-only")
        copies = list(args)
        with _driver.idle_device(self.device), contextlib.ExitStack() as allocations:
            for (start, size_bytes, _), indices in joined(on_host):
                lead_bytes = copy_lead_bytes(start, indices)
                copy = allocations.enter_context(_driver.allocation(lead_bytes + size_bytes)) + lead_bytes
                _driver.upload(copy, start, size_bytes)
                for index in indices:
                    copies[index] = _DeviceBytes(copy + on_host[index][0] - start, on_host[index][1])
            self(grid, block, copies, shared_mem, stream=0)
            for index in written:
                _driver.download(on_host[index][0], copies[index].address, on_host[index][1])


class _DeviceBytes:
    def __init__(self, address: int, size_bytes: int) -> None:
        self.address = address
        self.__cuda_array_interface__ = {"data": (address, False), "shape": (size_bytes,), "typestr": "|u1"}


def _three(counts: Any) -> tuple[Any, ...]:
    try:
        given = tuple(counts)
    except TypeError:
        return counts, 1, 1
    return given + _ONES[len(given)]


def _stream_handle(stream: Any, device: int) -> int:
    if stream is None:
        cupy = sys.modules.get("cupy")
        return int(cupy.cuda.get_current_stream(device).ptr) if cupy else 0
    for attribute in ("ptr", "cuda_stream"):
        if hasattr(stream, attribute):
            return int(getattr(stream, attribute))
    raise InputError(f"stream takes a CuPy or PyTorch stream or its handle, not {type(stream).__name__}")


def load(
    name: str,
    db: FilePath | None = None,
    *,
    sizes: Mapping[str, int] | None = None,
    device: int | None = None,
    input: str | None = None,
    cache: str | None = None,
    objective: str | None = None,
) -> Kernel:
    """The stored winner that `query` gives, on that GPU or else the current one. Nothing is compiled."""
    if device is None:
        device = _driver.current_device() or 0
    path = database_path(db)
    answer = query(name, path, sizes=sizes, device=device, input=input, cache=cache, objective=objective)
    return Kernel(answer, load_kernel(name, path, sizes or {}, device, objective, answer), device)
