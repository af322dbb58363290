"""Runs the `warptune` command that comes with the package, and turns its failures into exceptions."""

import importlib.util
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

BINARIES = Path(__file__).parent / "bin"
COMMAND = BINARIES / "warptune"

FilePath = str | os.PathLike[str]
Json = dict[str, Any]
Listener = Callable[[str], None]


class Error(RuntimeError):
    """warptune could not go on. The message is the command's or the library's."""


class InputError(Error, ValueError):
    """The kernel, an argument or an option is at fault."""


def environment() -> dict[str, str]:
    wheels = importlib.util.find_spec("nvidia")
    folders = wheels.submodule_search_locations if wheels else None
    return {"WARPTUNE_NVIDIA_WHEELS": ":".join(folders or []), **os.environ}


def database_path(db: FilePath | None) -> Path:
    return Path(os.environ.get("WARPTUNE_DB") or "warptune.db" if db is None else db).absolute()


def option_words(**options: object) -> list[str]:
    """`bit_identical=True` gives --bit-identical, a mapping K=V,..., and None, False and {} nothing."""
    words = []
    for name, value in options.items():
        if isinstance(value, Mapping):
            value = ",".join(f"{key}={item}" for key, item in value.items()) or None
        if value is not None and value is not False:
            words.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return words


def run(words: Sequence[str], listener: Listener | None = None) -> str:
    """Returns standard output, and hands standard error to the listener by lines.

    The first Ctrl-C is passed on, so a search ends with its winner. A second ends the command.
    """
    failure: list[str] = []
    interrupted = False
    # In a session of its own, the command does not also get the terminal's Ctrl-C.
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as output,
        subprocess.Popen(
            [COMMAND, *words],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env=environment(),
            start_new_session=True,
        ) as process,
    ):
        try:
            while process.returncode is None:
                try:
                    for line in process.stderr or ():
                        if failure or line.startswith("warptune: "):
                            failure.append(line)
                        elif listener:
                            listener(line.rstrip("\n"))
                    process.wait()
                except KeyboardInterrupt:
                    if interrupted:
                        raise
                    interrupted = True
                    process.send_signal(signal.SIGINT)
        finally:
            process.kill()
        output.seek(0)
        text = output.read()
    if interrupted and (process.returncode != 0 or words[0] != "tune"):
        raise KeyboardInterrupt
    if process.returncode != 0:
        message = "".join(failure).removeprefix("warptune: ").rstrip()
        kind = InputError if process.returncode == 2 else Error
        raise kind(message or f"warptune {words[0]} ended with status {process.returncode}")
    return text


def run_for_json(words: Sequence[str], listener: Listener | None = None) -> Json:
    result: Json = json.loads(run([words[0], "--json", *words[1:]], listener))
    return result
