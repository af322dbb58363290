"""A kernel's text and compiler options, from what the user gave."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._command import InputError, Json, option_words, run_for_json


@dataclass(frozen=True)
class Source:
    file: Path
    kernel: str | None  # None for the only one
    options: list[str]
    has_module: bool = False  # in which the program may have set its variables

    def signature(self, params: Mapping[str, Sequence[Any]]) -> Json:
        """What `warptune init` finds of the original, which has each param's first value."""
        instance, macros = self.kernel, []
        for param, values in params.items():
            if not values:
                raise InputError(f"the param '{param}' has no values")
            first, *others = (str(int(one) if isinstance(one, bool) else one) for one in values)
            # The winner takes the original's launch, and a launch that suits one value may not suit another.
            own = self._own_value(param)
            if own != first and (own in others or own.isdigit()):
                raise InputError(
                    f"the kernel has {param}={own}, so that must be the param's first value, and not {first}"
                )
            word = rf"\b{re.escape(param)}\b"
            if instance and re.search(word, instance):
                instance = first.join(re.split(word, instance))
            else:
                macros += [f"-D{param}={first}"] + [f"-D{param}_{first}=1"] * first.isidentifier()
        compiling = [f"--nvrtc={option}" for option in self.options + macros]
        found = run_for_json(["init", str(self.file), *option_words(kernel=instance), *compiling])
        options = [option for option in found["options"] if option not in macros]
        return found | {"kernel": self.kernel or found["kernel"], "options": options}

    def _own_value(self, macro: str) -> str:
        """In the kernel as its caller has run it. Empty if that cannot be told."""
        name = re.escape(macro)
        given = re.findall(rf"(?:^| )(?:-D *|--define-macro[= ]){name}=(\S+)", " ".join(self.options))
        if given or not self.has_module:
            return str(given[-1]) if given else ""
        text = self.file.read_text(encoding="utf-8")
        defined = set(re.findall(rf"(?m)^\s*#\s*define\s+{name}[ \t]+\(?([\w.]+)\)?[ \t]*(?:$|/[/*])", text))
        return str(defined.pop()) if len(defined) == 1 else ""


def source_of(kernel: Any, name: str | None, options: Sequence[str], folder: Path) -> Source:
    """Text is written into the folder."""
    if isinstance(options, str):
        raise InputError(f"options takes a sequence of words, such as ({options!r},)")
    if isinstance(kernel, os.PathLike):
        return Source(Path(kernel).absolute(), name, list(options))
    file = folder / "kernel.cu"
    if isinstance(kernel, str):
        file.write_text(kernel, encoding="utf-8")
        return Source(file, name, list(options))
    cupy = sys.modules.get("cupy")
    if not cupy or not isinstance(kernel, cupy.RawKernel):
        raise InputError(f"tune takes source text, a Path or a CuPy RawKernel, not {type(kernel).__name__}")
    if kernel.code is None:
        raise InputError(f"{kernel.name} was loaded from {kernel.file_path}, and tuning needs its source")
    if kernel.enable_cooperative_groups:
        raise InputError(f"{kernel.name} is launched cooperatively, and such a kernel cannot be tuned")
    file.write_text(kernel.code, encoding="utf-8")
    # CuPy adds these to every kernel's options.
    cupys = [f"-I{Path(cupy.__file__ or '').parent / '_core/include'}", "-ftz=true"]
    if kernel.backend == "nvrtc":
        cupys += "-D__CUDACC_RTC__", "--device-as-default-execution-space"
    return Source(file, name or _written_name(kernel), [*kernel.options, *cupys, *options], has_module=True)


def _written_name(kernel: Any) -> str:
    """A RawModule gives a template's instance its mangled name."""
    if kernel.name.startswith("_Z"):
        for expression, mangled in (kernel.kernel.module.mapping or {}).items():
            if mangled == kernel.name:
                return str(expression).removeprefix("&")
    return str(kernel.name)
