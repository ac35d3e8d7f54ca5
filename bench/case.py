"""A workload file's cases, and what NumPy says each should produce."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A contender runs once for each call. It returns its answer, unless that is in the shared output.
Route = Callable[[], Any]

DTYPES = {"f32": np.float32, "f16": np.float16, "s8": np.int8, "u8": np.uint8}


@dataclass
class Case:
    name: str
    op: str
    dtype: str
    shape: list[int]
    args: dict[str, Any] = field(default_factory=dict)
    # For op "graph": the operators of a chain, each with its "op" and "args".
    chain: list[dict[str, Any]] = field(default_factory=list)
    # For op "warp".
    dst_to_src: list[float] = field(default_factory=list)

    def source(self) -> Array:
        """Noise, so that a wrong answer cannot pass."""
        rng = np.random.default_rng(0)
        if self.dtype in ("s8", "u8"):
            return rng.integers(0, 256, self.shape, np.uint8).view(DTYPES[self.dtype])
        return rng.random(self.shape, np.float32).astype(DTYPES[self.dtype], copy=False)

    def manifest_entry(self) -> str:
        if self.op != "graph":
            return f"{self.op} {lua({'dtype': self.dtype, 'shape': self.shape, **self.args})}"
        items = [f"input {lua({'name': 't0', 'dtype': self.dtype, 'shape': self.shape})}"]
        for i, link in enumerate(self.chain):
            args = {"out_shape" if key == "shape" else key: v for key, v in link["args"].items()}
            items.append(f"{link['op']} {lua({'from': f't{i}', 'to': f't{i + 1}', **args})}")
        return f"graph {{ {', '.join(items)}, output 't{len(self.chain)}' }}"


def lua(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {lua(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ", ".join(map(lua, value)) + "}"
    return json.dumps(value)


def read_suites(path: Path) -> dict[str, list[Case]]:
    suites = json.loads(path.read_text(encoding="utf-8-sig"))
    return {name: [Case(**case) for case in cases] for name, cases in suites.items()}


def as_permute(
    op: str, shape: tuple[int, ...], args: dict[str, Any]
) -> tuple[list[int], list[int], list[int]]:
    """A permute, depth_to_space or space_to_depth as (view, perm, output shape)."""
    if op == "permute":
        return list(shape), args["perm"], [shape[k] for k in args["perm"]]
    block, nchw = args["block"], args.get("layout", "nchw") == "nchw"
    depth = "ijc" if args.get("mode", "dcr") == "dcr" else "cij"
    sides = (
        [["n", depth, "h", "w"], ["n", "c", "hi", "wj"]]
        if nchw
        else [["n", "h", "w", depth], ["n", "hi", "wj", "c"]]
    )
    source, target = sides if op == "depth_to_space" else sides[::-1]
    size = {"i": block, "j": block}
    for group, extent in zip(source, shape, strict=True):
        size[group.strip("ij")] = extent // block ** (len(group) - 1)
    letters = "".join(source)
    return (
        [size[a] for a in letters],
        [letters.index(a) for a in "".join(target)],
        [math.prod(size[a] for a in group) for group in target],
    )


def reference(op: str, x: Array, args: dict[str, Any]) -> Array:
    if op == "tile":
        return np.tile(x, args["repeats"])
    if op == "reshape":
        return x.reshape(args["shape"])
    if op == "pad":
        mode = args.get("mode", "constant")
        fill = {"constant_values": args.get("value", 0)} if mode == "constant" else {}
        return np.asarray(
            np.pad(x, list(zip(args["before"], args["after"], strict=True)), mode, **fill)
        )
    view, perm, shape = as_permute(op, x.shape, args)
    return np.ascontiguousarray(x.reshape(view).transpose(perm)).reshape(shape)
