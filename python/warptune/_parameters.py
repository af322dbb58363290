"""A kernel's parameters, as the command describes them, and Python's values as their bytes."""

import contextlib
import re
import struct
from collections.abc import Iterator, Sequence
from typing import Any

from ._command import InputError, Json

# For `struct`. A bfloat16 is the upper half of a float.
CODES = {
    **{"bool": "?", "i8": "b", "u8": "B", "i16": "h", "u16": "H", "i32": "i", "u32": "I"},
    **{"i64": "q", "u64": "Q", "f16": "e", "f32": "f", "f64": "d", "pointer": "Q"},
}
_DTYPES = {"bf": "bfloat", "f": "float", "i": "int", "u": "uint"}
PACKING_ERRORS = (struct.error, OverflowError, TypeError)


class Parameter:
    def __init__(self, json: Json) -> None:
        self.name: str = json["name"]
        self.spelling: str = json["type"]["spelling"]
        self.size_bytes: int = json["type"]["size_bytes"]
        self.fields: list[Json] = json["type"]["fields"]
        # None for a struct.
        self.scalar: str | None = plain_scalar(json["type"])
        self.code = CODES.get(self.scalar or "", f"{self.size_bytes}s")

    def encode(self, value: Any) -> bytes:
        """A number is converted to the declared type. Otherwise a NumPy value gives its bytes, as in CuPy."""
        if self.scalar and hasattr(value, "flat") and value.ndim and value.size == 1:
            value = value.flat[0]
        with contextlib.suppress(*PACKING_ERRORS):
            if self.scalar in CODES:
                return struct.pack(f"={self.code}", value)
            if self.scalar == "bf16":
                (bits,) = struct.unpack("=I", struct.pack("=f", value))
                return struct.pack("=H", (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
            if isinstance(value, complex) and self.size_bytes in (8, 16):
                return struct.pack("=2f" if self.size_bytes == 8 else "=2d", value.real, value.imag)
        data = value.tobytes() if hasattr(value, "__array_interface__") else value
        is_cut = self.scalar and getattr(getattr(value, "dtype", None), "kind", "") not in ("i", "u")
        if not isinstance(data, bytes) or len(data) != self.size_bytes or is_cut:
            raise InputError(f"it cannot take {type(value).__name__} {value!r:.60}")
        return data

    @contextlib.contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.refusal(str(error)) from None

    def refusal(self, why: str) -> InputError:
        return InputError(f"the argument '{self.name}' ({self.spelling}): {why}")


def plain_scalar(type_: Json) -> str | None:
    fields = type_["fields"]
    return fields[0]["scalar"] if len(fields) == 1 and not fields[0]["path"] else None


def require_elements(name: str, value: Any, element: Json | None) -> None:
    """A variable's value is copied as it is, so it must already hold that kind of number, or bytes."""
    scalar = plain_scalar(element) if element else None
    dtype = str(getattr(value, "dtype", "uint8")).removeprefix("torch.")
    wanted = re.sub(r"^(bf|f|i|u)(?=\d)", lambda kind: _DTYPES[kind[1]], scalar or "")
    if element and scalar != "pointer" and wanted and dtype.lstrip("u") not in (wanted.lstrip("u"), "int8"):
        raise InputError(
            f"the variable '{name}' holds {element['spelling']}, and was given {dtype}; "
            "convert it, or pass a view as bytes"
        )


def decode(scalar: str, data: bytes, offset_bytes: int) -> Any:
    if scalar == "bf16":
        return struct.unpack("=f", b"\0\0" + data[offset_bytes : offset_bytes + 2])[0]
    return struct.unpack_from(f"={CODES[scalar]}", data, offset_bytes)[0]


def wrong_count(kernel: str, parameters: Sequence[Parameter], args: Sequence[Any]) -> InputError:
    names = ", ".join(parameter.name for parameter in parameters)
    return InputError(f"{kernel} takes {len(parameters)} arguments ({names}), and was given {len(args)}")
