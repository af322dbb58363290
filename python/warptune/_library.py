"""The C library, as db/include/warptune/warptune.h declares it."""

import ctypes
import functools
import os
from collections.abc import Mapping
from ctypes import POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

from ._command import BINARIES, Error, InputError


class Size(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("value", c_int64)]


class Query(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("name", c_char_p),
        ("sizes", POINTER(Size)),
        ("size_count", c_size_t),
        ("fallback", c_void_p),
        ("device", c_char_p),
        ("input", c_char_p),
        ("use", c_int32),
        ("cache", c_int32),
        ("nvrtc_version", c_int64),
        ("objective", c_int64),
    ]


class Call(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("grid", c_uint32 * 3),
        ("block", c_uint32 * 3),
        ("shared_bytes", c_size_t),
        ("stream", c_void_p),
        ("arguments", POINTER(c_void_p)),
        ("argument_bytes", POINTER(c_size_t)),
        ("argument_count", c_size_t),
        ("lengths", POINTER(Size)),
        ("length_count", c_size_t),
    ]


@functools.cache
def library() -> ctypes.CDLL:
    opened = ctypes.CDLL(str(BINARIES / "libwarptune.so"))
    for text in (
        opened.warptune_error_message,
        opened.warptune_last_route,
        opened.warptune_last_route_reason,
    ):
        text.restype = c_char_p
    return opened


def check(status: int) -> None:
    wrong_argument, not_found = 1, 3
    if status:
        kind = InputError if status in (wrong_argument, not_found) else Error
        raise kind(library().warptune_error_message().decode(errors="replace"))


def load_kernel(
    name: str,
    db: Path,
    sizes: Mapping[str, int],
    device: int,
    objective: str | None,
    answer: Mapping[str, Any],
) -> c_void_p:
    """It is never unloaded, since a graph may have captured its launches."""
    query = Query(
        ctypes.sizeof(Query),
        name.encode(),
        (Size * len(sizes))(*(Size(size.encode(), value) for size, value in sizes.items())),
        len(sizes),
        device=str(device).encode(),
        input=answer["input"].encode(),
        cache={"cold": 1, "warm": 2}[answer["cache"]],
        objective=objective == "energy",
    )
    database, kernel = c_void_p(), c_void_p()
    try:
        check(library().warptune_open(os.fsencode(db), byref(database)))
        check(library().warptune_load(database, byref(query), byref(kernel), None))
    finally:
        library().warptune_close(database)
    return kernel
