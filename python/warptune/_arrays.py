"""Where an array of CuPy, PyTorch, NumPy or another library lies. None of those is imported here."""

import ctypes
import numbers
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _driver
from ._command import InputError

HOST = -1

# Its address, the bytes from there to the end of its last element, and its device or HOST.
Place = tuple[int, int, int]


@dataclass(frozen=True, slots=True)
class Kind:
    """How one library's arrays are read. `place` and `stream` are on the path of every launch."""

    place: Callable[[Any], Place]
    stream: Callable[[Any, int], int]
    is_writable: Callable[[Any], bool] = lambda array: True


def _span_bytes(shape: Iterable[int], strides_bytes: Iterable[int], item_bytes: int) -> int:
    axes = list(zip(shape, strides_bytes, strict=True))
    if any(extent == 0 for extent, _ in axes):
        return 0
    if any(extent > 1 and stride < 0 for extent, stride in axes):
        raise InputError("it has a negative stride; pass a copy")
    return item_bytes + sum((extent - 1) * stride for extent, stride in axes)


def _cupy_place(array: Any) -> Place:
    data = array.data
    # `flags` would make an object each time.
    if array._c_contiguous:
        return data.ptr, array.nbytes, data.device_id
    return data.ptr, _span_bytes(array.shape, array.strides, array.itemsize), data.device_id


def _torch_place(tensor: Any) -> Place:
    if tensor.is_contiguous():
        return tensor.data_ptr(), tensor.nbytes, tensor.get_device()
    span_bytes = _span_bytes(tensor.shape, tensor.stride(), 1) * tensor.element_size()
    return tensor.data_ptr(), span_bytes, tensor.get_device()


def _interface_span(interface: Mapping[str, Any]) -> tuple[int, int]:
    kind, item_bytes = interface["typestr"][1], interface["typestr"][2:]
    if kind not in "biufcV" or interface["typestr"][0] == ">":
        raise InputError(f"it holds '{interface['typestr']}', which is not plain little-endian data")
    size_bytes = int(item_bytes)
    if interface.get("strides"):
        return interface["data"][0], _span_bytes(interface["shape"], interface["strides"], size_bytes)
    for extent in interface["shape"]:
        size_bytes *= extent
    return interface["data"][0], size_bytes


def _device_place(array: Any) -> Place:
    address, size_bytes = _interface_span(array.__cuda_array_interface__)
    return address, size_bytes, _driver.device_of(address) if size_bytes else HOST


class _Kinds(dict[type, Kind]):
    # CuPy's array type and its get_current_stream, once an array of it has been seen.
    cupy_array: Any = None
    cupy_stream: Any = None

    def add(self, array: Any) -> Kind:
        cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
        if cupy and isinstance(array, cupy.ndarray):
            if int(cupy.__version__.split(".")[0]) < 13:
                raise InputError(f"it is an array of CuPy {cupy.__version__}, and 13 or later is needed")
            current = self.cupy_stream = cupy.cuda.get_current_stream
            self.cupy_array = cupy.ndarray
            kind = Kind(_cupy_place, lambda _, device: current(device).ptr)
        elif torch and isinstance(array, torch.Tensor):
            # The handle of torch.cuda.current_stream(), which itself takes microseconds.
            kind = Kind(_torch_place, lambda _, device: torch._C._cuda_getCurrentRawStream(device))
        elif hasattr(array, "__cuda_array_interface__"):
            kind = Kind(_device_place, lambda one, _: one.__cuda_array_interface__.get("stream") or 0)
        elif hasattr(array, "__array_interface__") and hasattr(array, "__len__"):
            kind = Kind(
                lambda one: (*_interface_span(one.__array_interface__), HOST),
                lambda *_: 0,
                lambda one: not one.__array_interface__["data"][1],
            )
        else:
            raise InputError(f"it needs an array, and was given {type(array).__name__}")
        self[type(array)] = kind
        return kind

    def of(self, array: Any) -> Kind:
        return self.get(type(array)) or self.add(array)


kinds = _Kinds()


def bare_address(value: Any) -> int | None:
    """Of an integer or of CuPy's MemoryPointer, which tell no length. None for anything else."""
    cupy = sys.modules.get("cupy")
    if cupy and isinstance(value, cupy.cuda.MemoryPointer):
        return int(value.ptr)
    return int(value) if isinstance(value, numbers.Integral) else None


def copy_to_host(to: int, place: Place) -> None:
    address, size_bytes, device = place
    if size_bytes and not address:
        raise InputError("an array has no memory, as a tensor on PyTorch's meta device has none")
    if device == HOST:
        ctypes.memmove(to, address, size_bytes)
    else:
        with _driver.idle_device(device):
            _driver.download(to, address, size_bytes)


def value_bytes(value: Any) -> bytes:
    """Of an array, in C order however it is stored, or of a NumPy scalar or record."""
    if hasattr(value, "tobytes"):
        return bytes(value.tobytes())
    if hasattr(value, "contiguous"):
        value = value.contiguous()
    elif getattr(value, "__cuda_array_interface__", {}).get("strides"):
        raise InputError("a variable's value has strides; pass a copy in C order")
    place = kinds.of(value).place(value)
    memory = ctypes.create_string_buffer(place[1])
    copy_to_host(ctypes.addressof(memory), place)
    return memory.raw


def joined(places: Mapping[int, Place]) -> list[tuple[Place, list[int]]]:
    """The stretches of memory that the arrays cover, each with the keys of those that overlap in it."""
    stretches: list[tuple[Place, list[int]]] = []
    for key in sorted(places, key=lambda key: (places[key][2], places[key][0])):
        address, size_bytes, device = places[key]
        keys = [key]
        if stretches:
            (start, length_bytes, its_device), earlier = stretches[-1]
            if its_device == device and address < start + length_bytes:
                stretches.pop()
                address, size_bytes = start, max(length_bytes, address + size_bytes - start)
                keys = [*earlier, key]
        stretches.append(((address, size_bytes, device), keys))
    return stretches


def copy_lead_bytes(start: int, keys: list[int]) -> int:
    """How far into its allocation a host's stretch is copied, so that each array in it stays aligned."""
    return start % 16 if len(keys) > 1 else 0
