"""The routes that race on a case: Weft's, and those of its peers that give the right answer."""

from __future__ import annotations

import dataclasses
import importlib.util
import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import weft
from case import Array, Case, Route, fill_with_noise, manifest_of, reference
from native import Library

# Python with exact and stock kernels, a C plan with stock ones, the generated header, and Python
# on the first OpenCL device, transfers included.
INTERFACES = ("exact", "stock", "c", "header", "opencl")


@dataclasses.dataclass
class Field:
    ours: dict[str, Route]
    peers: dict[str, Route]
    out: Array


class Wefts:
    """Weft through each of `interfaces`, with whatever those need compiled for `cases`."""

    def __init__(self, folder: Path, cases: list[Case], interfaces: list[str]) -> None:
        self.interfaces = interfaces
        manifest = folder / "cases.lua"
        manifest.write_text(manifest_of(cases))
        if "exact" in interfaces:
            self.exact = second_module(manifest)
        if {"c", "header"} & set(interfaces):
            self.library = Library(manifest, cases)

    def routes(self, case: Case, x: Any, out: Array, args: dict[str, Any]) -> dict[str, Route]:
        routes: dict[str, Route] = {}
        for name in self.interfaces:
            module = self.exact if name == "exact" else weft._weft
            device = {"device": "opencl"} if name == "opencl" else {}
            if name in ("c", "header"):
                routes[name] = self.library.route(name, case, x, out, args.get("dst_to_src"))
            elif case.op == "graph":
                routes[name] = graph_call(module, case, x, out, device)
            else:
                routes[name] = direct_call(getattr(module, case.op), x, out, args | device)
        return routes


def second_module(manifest: Path) -> Any:
    """Another instance of the extension, with exact kernels, to race beside the stock one."""
    library = manifest.with_suffix(".so")
    subprocess.run(["weft", "build", manifest, "-o", library], check=True)
    copy = shutil.copy(weft._weft.__file__, manifest.parent)
    spec = importlib.util.spec_from_file_location("_weft", copy)
    assert spec
    module = importlib.util.module_from_spec(spec)
    module.load(library)
    return module


def graph_call(module: Any, case: Case, x: Array, out: Array, device: dict[str, str]) -> Route:
    graph = weft.Graph()
    tensor = graph.input(x.shape, x.dtype)
    for link in case.chain:
        tensor = getattr(weft, link["op"])(tensor, **link["args"])
    program = module.Program(*graph._describe((tensor,)), True, *device.values())
    return lambda: program(x, out=out)


def direct_call(function: Any, x: Any, out: Array, args: dict[str, Any]) -> Route:
    """Spelt out as a user would, since unpacking a dict costs more than the call."""
    arguments = "".join(f"{key}={key}, " for key in args)
    route: Route = eval(
        f"lambda: call(x, {arguments}out=out)", {"call": function, "x": x, "out": out, **args}
    )
    return route


def is_right(route: Route, out: Array, expected: Array) -> bool:
    out.fill(1)
    answer = route()
    answer = out if answer is None else np.asarray(answer)
    bits = f"u{out.itemsize}"
    return answer.size == expected.size and np.array_equal(
        answer.reshape(expected.shape).view(bits), expected.view(bits)
    )


def expected_move(case: Case, x: Array) -> Array:
    for link in case.links():
        x = reference(link["op"], x, link["args"])
    return x


def move_field(case: Case, wefts: Wefts, with_peers: bool) -> Field:
    x = case.source()
    out = case.allocate(case.output_shape(), x.dtype, 1)
    field = Field(wefts.routes(case, x, out, case.args), {}, out)
    candidates = []
    if with_peers:
        import move_peers

        candidates = list(move_peers.routes(case, x, out))
    fill_with_noise(x)
    expected = expected_move(case, x)
    for name, route in field.ours.items():
        if not is_right(route, out, expected):
            raise SystemExit(f"{case.name}: Weft's {name} route gave a wrong answer")
    for name, route in candidates:
        try:
            if is_right(route, out, expected):
                field.peers[name] = route
        except Exception:  # Each peer has its own way to say that it lacks a type or a rank.
            continue
    return field


def agrees(theirs: Array, ours: Array, case: Case) -> bool:
    """Whether nearly all of a warp is within three levels in 255. Rims and ties may differ."""
    shift = 128 * (theirs.dtype == np.uint8 and ours.dtype == np.int8)
    level = np.max(case.args.get("scale", 1)) / (255 if case.dtype[0] == "f" else 1)
    difference = np.abs(theirs.reshape(ours.shape).astype(np.float32) - shift - ours)
    return bool(np.mean(difference > 3 * level) < 0.02)


def warp_field(case: Case, wefts: Wefts, with_peers: bool) -> Field:
    x = source = case.source()
    fill_with_noise(x)
    args = {"dst_to_src": np.array(case.dst_to_src, np.float32).reshape(3, 3), **case.args}
    given: Any = x
    if args.get("format"):
        # Flat chroma, since OpenCV repeats it where Weft interpolates, and no luma that clips.
        height, width = case.shape[1:3]
        source = np.concatenate(
            [x[..., 0] // 2 + 64, np.full((1, height // 2, width), 120, np.uint8)], 1
        )
        given = source[:, :height], source[:, height:].reshape(1, height // 2, width // 2, 2)
    # A transparent border leaves the zeros that are there, as a constant one would write them.
    opaque: dict[str, Any] = {"border": "constant"} if args.get("border") == "transparent" else {}
    expected: Array = weft.warp(given, **args | opaque)
    out = case.allocate(expected.shape, expected.dtype, 1)
    field = Field(wefts.routes(case, given, out, args), {}, out)
    for i, (name, route) in enumerate(field.ours.items()):
        out.fill(0)
        route()
        if opaque and i == 0:
            expected = out.copy()
        if not agrees(out, expected, case):
            raise SystemExit(f"{case.name}: Weft's {name} route disagrees with the others")
    if with_peers:
        import warp_peers

        for name, route, theirs in warp_peers.routes(case, source, out):
            route()
            if agrees(theirs, expected, case):
                field.peers[name] = route
    return field


def field_of(case: Case, wefts: Wefts, with_peers: bool) -> Field:
    return (warp_field if case.op == "warp" else move_field)(case, wefts, with_peers)
