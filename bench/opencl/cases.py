"""Prints a case as C initialisers, here and for native.py.

`cases.py CASES.json OUTPUT.c` lists a workload file's cases for opencl_bench, which must run
without Python. The build that runs this may lack NumPy, so a case here is its JSON.
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Fields = dict[str, Any]

OPERATORS = ("permute", "depth_to_space", "space_to_depth", "tile", "pad", "warp")


def braces(items: Iterable[Any]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def c_value(value: Any) -> str:
    if isinstance(value, list):
        return f"WEFT_LIST({', '.join(map(str, value))})"
    return f"WEFT_{value.upper()}" if isinstance(value, str) else str(value)


def designated(fields: Fields) -> list[str]:
    return [f".{key} = {c_value(value)}" for key, value in fields.items()]


def c_tensor(case: Fields) -> str:
    return braces(designated({k: case[k] for k in ("dtype", "shape", "strides") if case.get(k)}))


def c_op(case: Fields) -> str:
    renamed = {"mode": "border"} if case["op"] == "pad" else {}
    args = {renamed.get(key, key): value for key, value in case["args"].items()}
    return braces(designated({"kind": case["op"]} | args))


def c_warp(case: Fields) -> str:
    args = case["args"]
    layout = args.get("layout", "nhwc")
    extent = dict(zip(layout, case["shape"], strict=True))
    made = len(args.get("channels", range(3 if "format" in args else extent["c"])))
    src = [case["dtype"], layout, extent["h"], extent["w"], extent["c"]]
    dst = [args.get("out_dtype", src[0]), args.get("out_layout", layout), *args["size"], made]
    images = [f".src = {braces(map(c_value, src))}", f".dst = {braces(map(c_value, dst))}"]
    options = {key: args[key] for key in ("border", "interpolation", "format") if key in args}
    return braces(images + designated(options))


def c_warp_lists(case: Fields) -> list[str]:
    """The fields of a weft_warp_args that the case's `args` give."""
    args, fields = case["args"], []
    if "channels" in args:
        fields.append(f".channels = (const int32_t[]){braces(args['channels'])}")
    for key in sorted(args.keys() & {"scale", "bias", "value"}):
        numbers = args[key] if isinstance(args[key], list) else [args[key]]
        fields.append(f".{key} = {{{len(numbers)}, (const float[]){braces(numbers)}}}")
    return fields


def can_race(case: Fields) -> bool:
    """The plain kernels read one dense tensor, so no view and no chroma."""
    return case["op"] in OPERATORS and not case.get("strides") and "format" not in case["args"]


def bench_case(suite: str, case: Fields) -> str:
    fields = [json.dumps(suite), json.dumps(case["name"]), f".src = {c_tensor(case)}"]
    if case["op"] != "warp":
        return braces([*fields, f".op = {c_op(case)}"])
    args = braces([f".matrices = (const float[]){braces(case['dst_to_src'])}", *c_warp_lists(case)])
    return braces([*fields, ".op.kind = WEFT_WARP", f".warp = {c_warp(case)}", f".args = {args}"])


def main(cases: str, output: str) -> None:
    suites = json.loads(Path(cases).read_text(encoding="utf-8-sig"))
    rows = [
        f"    {bench_case(suite, case)},\n"
        for suite, listed in suites.items()
        for case in filter(can_race, listed)
    ]
    text = f'#include "bench.h"\n\nconst bench_case cases[] = {{\n{"".join(rows)}    {{0}}}};\n'
    Path(output).write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
