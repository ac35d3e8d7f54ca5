"""Writes a workload file's cases as C, for a benchmark that must run without Python.

Usage: cases.py CASES.json OUTPUT.c
"""

import json
import sys
from pathlib import Path
from typing import Any

MOVES = ("permute", "depth_to_space", "space_to_depth", "tile", "pad")


def braces(items: Any) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def c_value(value: Any) -> str:
    if isinstance(value, list):
        return braces([len(value), braces(value)])
    return f"WEFT_{value.upper()}" if isinstance(value, str) else str(value)


def move_fields(case: dict[str, Any]) -> list[str]:
    renamed = {"mode": "border"} if case["op"] == "pad" else {}
    op = [f".{renamed.get(key, key)} = {c_value(v)}" for key, v in case["args"].items()]
    return [f".op = {braces([c_value(case['op']), *op])}"]


def initialiser(suite: str, case: dict[str, Any]) -> str:
    src = f".src = {{{c_value(case['dtype'])}, .shape = {c_value(case['shape'])}}}"
    return braces([json.dumps(suite), json.dumps(case["name"]), src, *move_fields(case)])


def main(cases: str, output: str) -> None:
    suites = json.loads(Path(cases).read_text(encoding="utf-8-sig"))
    rows = [
        f"    {initialiser(suite, case)},\n"
        for suite, listed in suites.items()
        for case in listed
        if case["op"] in MOVES
    ]
    text = f'#include "bench.h"\n\nconst bench_case cases[] = {{\n{"".join(rows)}    {{0}}}};\n'
    Path(output).write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
