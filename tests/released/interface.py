#!/usr/bin/env python3
"""Prints what scripts rely on in a warptune command, a line each: its flags, and its JSON keys and types.

    interface.py WARPTUNE

It tunes scale.toml in the current folder, so it needs a GPU or the test driver.
"""

import json
import re
import subprocess
import sys

COMMANDS = [
    "tune",
    "capture",
    "init",
    "check",
    "query",
    "export",
    "results",
    "report",
    "replay",
    "list",
    "devices",
]
COMMANDS += ["db list", "db merge", "db prune", "db check"]
WITH_JSON = [
    "tune scale.toml --budget all",
    "tune row_sums.toml --budget all",
    "check scale.toml",
    "query scale",
]
WITH_JSON += ["query row_sums --relaid", "list", "list gather", "devices", "db list", "db check"]
KINDS = {str: "str", bool: "bool", int: "number", float: "number"}


def output(words):
    return subprocess.run([sys.argv[1], *words.split()], check=True, stdout=subprocess.PIPE, text=True).stdout


def keys(value, path):
    if isinstance(value, dict):
        for key, member in value.items():
            yield from keys(member, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")
    yield path
    if type(value) in KINDS:
        yield f"{path} is {KINDS[type(value)]}"


lines = set()
for command in COMMANDS:
    for names in re.findall(
        r"^ +(-\S+(?: \[ --\S+ \])?|-\w, --\S+)", output(f"{command} --help"), re.MULTILINE
    ):
        lines.update(f"{command} {flag}" for flag in re.findall(r"--?\w[\w-]*", names))
for command in WITH_JSON:
    lines.update(
        keys(json.loads(output(f"{command} --json")), re.sub(r" (--|scale|row_sums).*", "", command) + ": ")
    )
print("\n".join(sorted(line for line in lines if not line.endswith(" "))))
