"""Writes a workload file's cases as C, for a benchmark that must run without Python.

Usage: cases.py CASES.json OUTPUT.c
"""

import json
import sys
from pathlib import Path
from typing import Any

OPERATORS = ("permute", "depth_to_space", "space_to_depth", "tile", "pad", "warp")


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


def warp_fields(case: dict[str, Any]) -> list[str]:
    given = case["args"]
    layout = given.get("layout", "nhwc")
    extent = dict(zip(layout, case["shape"], strict=True))
    src = [case["dtype"], layout, extent["h"], extent["w"], extent["c"]]
    channels = given.get("channels", range(extent["c"]))
    dst = [
        given.get("out_dtype", case["dtype"]),
        given.get("out_layout", layout),
        *given["size"],
        len(channels),
    ]
    warp = [braces(map(c_value, image)) for image in (src, dst)]
    warp += [
        f".{key} = {c_value(given.get(key, default))}"
        for key, default in (("border", "constant"), ("interpolation", "linear"))
    ]
    args = [
        f".matrices = (const float[]){braces(case['dst_to_src'])}",
        f".channels = (const int32_t[]){braces(channels)}",
    ]
    for key in sorted(given.keys() & {"scale", "bias", "value"}):
        numbers = given[key] if isinstance(given[key], list) else [given[key]]
        args.append(f".{key} = {{{len(numbers)}, (const float[]){braces(numbers)}}}")
    return [".op.kind = WEFT_WARP", f".warp = {braces(warp)}", f".args = {braces(args)}"]


def initialiser(suite: str, case: dict[str, Any]) -> str:
    src = f".src = {{{c_value(case['dtype'])}, .shape = {c_value(case['shape'])}}}"
    fields = warp_fields(case) if case["op"] == "warp" else move_fields(case)
    return braces([json.dumps(suite), json.dumps(case["name"]), src, *fields])


def main(cases: str, output: str) -> None:
    suites = json.loads(Path(cases).read_text(encoding="utf-8-sig"))
    rows = [
        f"    {initialiser(suite, case)},\n"
        for suite, listed in suites.items()
        for case in listed
        if case["op"] in OPERATORS
    ]
    text = f'#include "bench.h"\n\nconst bench_case cases[] = {{\n{"".join(rows)}    {{0}}}};\n'
    Path(output).write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
