"""Tunes CUDA kernels from Python, and launches the winners. docs/python.md is the manual."""

from ._command import Error, InputError
from ._kernel import Kernel, load
from ._records import Answer, Explanation, Finding, Timing, Winner, query
from ._tuning import Result, tune

__all__ = [
    "Answer",
    "Error",
    "Explanation",
    "Finding",
    "InputError",
    "Kernel",
    "Result",
    "Timing",
    "Winner",
    "load",
    "query",
    "tune",
]
