"""The few calls of NVIDIA's driver that move an array's bytes."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p

from ._command import Error


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(os.environ.get("WARPTUNE_LIBCUDA") or "libcuda.so.1")
    except OSError as error:
        raise Error(f"the NVIDIA driver does not start: {error}") from None
    library.cuInit(0)
    return library


def _call(function: str, *arguments: object) -> None:
    if status := getattr(_library(), function)(*arguments):
        name = c_char_p(b"an unknown error")
        _library().cuGetErrorName(status, byref(name))
        raise Error(f"{function}: {(name.value or b'').decode()}")


def current_device() -> int | None:
    device = c_int()
    return None if _library().cuCtxGetDevice(byref(device)) else device.value


def device_of(address: int) -> int:
    device_ordinal, device = 9, c_int()
    _call("cuPointerGetAttribute", byref(device), device_ordinal, c_void_p(address))
    return device.value


@contextlib.contextmanager
def idle_device(device: int) -> Iterator[None]:
    """Makes the device current, and waits for all of its streams before and after."""
    before, primary = c_void_p(), c_void_p()
    _call("cuCtxGetCurrent", byref(before))
    if current_device() != device:
        _call("cuDevicePrimaryCtxRetain", byref(primary), device)
        _call("cuCtxSetCurrent", primary)
    try:
        _call("cuCtxSynchronize")
        yield
        _call("cuCtxSynchronize")
    finally:
        _call("cuCtxSetCurrent", before)


def download(to: int, address: int, size_bytes: int) -> None:
    _call("cuMemcpyDtoH_v2", c_void_p(to), c_void_p(address), c_size_t(size_bytes))


def upload(to: int, address: int, size_bytes: int) -> None:
    _call("cuMemcpyHtoD_v2", c_void_p(to), c_void_p(address), c_size_t(size_bytes))


@contextlib.contextmanager
def allocation(size_bytes: int) -> Iterator[int]:
    address = c_void_p()
    _call("cuMemAlloc_v2", byref(address), c_size_t(size_bytes))
    try:
        yield address.value or 0
    finally:
        _library().cuMemFree_v2(address)
