"""A workload file's cases, and what NumPy says each should produce.

`case.py CASES.json` prints them as a manifest.
"""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A contender runs once for each call. It returns its answer, unless that is in the shared output.
Route = Callable[[], Any]
Routes = Iterator[tuple[str, Route]]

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
    # The source's strides in bytes, if it is a view.
    strides: list[int] = field(default_factory=list)
    # How far past a cache line the source and the output start, if not where NumPy puts them.
    offsets: list[int] = field(default_factory=list)

    def links(self) -> list[dict[str, Any]]:
        return self.chain or [{"op": self.op, "args": self.args}]

    def output_shape(self) -> list[int]:
        """Of a move."""
        shape = self.shape
        for link in self.links():
            shape = shape_after(link["op"], shape, link["args"])
        return shape

    def source(self) -> Array:
        dtype = np.dtype(DTYPES[self.dtype])
        if not self.strides:
            return self.allocate(self.shape, dtype, 0)
        steps = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        memory = self.allocate([sum(map(abs, steps)) // dtype.itemsize + 1], dtype, 0)
        first = -sum(step for step in steps if step < 0)
        return np.ndarray(self.shape, dtype, memory.data, first, self.strides)

    def allocate(self, shape: Sequence[int], dtype: np.dtype[Any], side: int) -> Array:
        if not self.offsets:
            return np.empty(shape, dtype)
        return (
            placed(math.prod(shape) * dtype.itemsize, self.offsets[side], 64)
            .view(dtype)
            .reshape(shape)
        )

    def manifest_entry(self) -> str:
        tensor = {"dtype": self.dtype, "shape": self.shape}
        if self.op != "graph":
            strides = {"strides": self.strides} if self.strides else {}
            return f"{self.op} {lua(tensor | strides | manifest_keys(self.args))}"
        items = [f"input {lua({'name': 't0'} | tensor)}"]
        for i, link in enumerate(self.chain):
            ends = {"from": f"t{i}", "to": f"t{i + 1}"}
            items.append(f"{link['op']} {lua(ends | manifest_keys(link['args']))}")
        return f"graph {{ {', '.join(items)}, output 't{len(self.chain)}' }}"


def placed(size: int, offset: int, modulus: int) -> Array:
    """Bytes that start `offset` past a multiple of `modulus`."""
    memory = np.empty(size + modulus, np.uint8)
    return memory[(offset - memory.ctypes.data) % modulus :][:size]


def fill_with_noise(x: Array) -> None:
    """So that a wrong answer cannot pass."""
    rng = np.random.default_rng(0)
    if x.itemsize == 1:
        x[...] = rng.integers(0, 256, x.shape, np.uint8).view(x.dtype)
    else:
        x[...] = rng.random(x.shape, np.float32)


def manifest_keys(args: dict[str, Any]) -> dict[str, Any]:
    return {"out_shape" if key == "shape" else key: value for key, value in args.items()}


def lua(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {lua(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ", ".join(map(lua, value)) + "}"
    return json.dumps(value)


def manifest_of(cases: list[Case]) -> str:
    entries = ",\n".join(f"{case.name} = {case.manifest_entry()}" for case in cases)
    return f"return {{\n{entries}\n}}\n"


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


def merged(view: list[int], perm: list[int]) -> tuple[list[int], list[int]]:
    """The same permute with the fewest axes."""
    kept = [k for k in range(len(view)) if view[k] > 1] or [0]
    groups: list[list[int]] = []
    for axis in (kept.index(k) for k in perm if k in kept):
        if groups and groups[-1][-1] + 1 == axis:
            groups[-1].append(axis)
        else:
            groups.append([axis])
    order = sorted(groups)
    return [math.prod(view[kept[k]] for k in g) for g in order], [order.index(g) for g in groups]


def padded_axes(before: list[int], after: list[int]) -> list[int]:
    """Or the last, if none is."""
    return [k for k, n in enumerate(before) if n or after[k]] or [len(before) - 1]


def as_tile(shape: list[int], repeats: list[int]) -> tuple[list[int], list[int]]:
    """Views of a tile's source and output, such that the first broadcasts to the second."""
    spread = [n for pair in zip(repeats, shape, strict=True) for n in pair]
    return [n for extent in shape for n in (1, extent)], spread


def reference(op: str, x: Array, args: dict[str, Any]) -> Array:
    if op == "tile":
        return np.tile(x, args["repeats"])
    if op == "reshape":
        return x.reshape(args["shape"])
    if op == "slice":
        return x[tuple(map(slice, args["start"], args["stop"], args["step"]))]
    if op == "pad":
        mode = args.get("mode", "constant")
        fill = {"constant_values": args.get("value", 0)} if mode == "constant" else {}
        return np.asarray(
            np.pad(x, list(zip(args["before"], args["after"], strict=True)), mode, **fill)
        )
    view, perm, shape = as_permute(op, x.shape, args)
    return np.ascontiguousarray(x.reshape(view).transpose(perm)).reshape(shape)


def shape_after(op: str, shape: list[int], args: dict[str, Any]) -> list[int]:
    if op == "tile":
        return [n * times for n, times in zip(shape, args["repeats"], strict=True)]
    if op == "pad":
        return [sum(parts) for parts in zip(shape, args["before"], args["after"], strict=True)]
    if op in ("reshape", "slice"):
        return list(reference(op, np.broadcast_to(np.uint8(0), shape), args).shape)
    return as_permute(op, tuple(shape), args)[2]


if __name__ == "__main__":
    print(
        manifest_of([case for cases in read_suites(Path(sys.argv[1])).values() for case in cases])
    )
