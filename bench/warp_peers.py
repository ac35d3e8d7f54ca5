"""OpenCV's routes for a warp. It gets f32 or u8 where it lacks f16 or s8."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np
from case import DTYPES, Array, Case, Route
from move_peers import CV_BORDERS

FILTERS = {"linear": cv2.INTER_LINEAR, "nearest": cv2.INTER_NEAREST, "cubic": cv2.INTER_CUBIC}
Sampler = Callable[[Any, Array], Any]


def resized_window(m: Array, source: tuple[int, ...], size: list[int]) -> tuple[slice, ...] | None:
    """The rows and columns of the output that are a resize of the whole source, if any are."""
    if m[0, 1] or m[1, 0] or m[2, :2].any():
        return None
    window = []
    for scale, shift, extent, room in zip(
        m.diagonal()[1::-1], m[1::-1, 2], source, size, strict=False
    ):
        first, count = ((scale - 1) / 2 - shift) / scale, extent / scale
        if (
            max(abs(first - round(first)), abs(count - round(count))) > 0.01
            or not -0.5 < first < room - count + 0.5
        ):
            return None
        window.append(slice(round(first), round(first + count)))
    return tuple(window)


def samplers(case: Case, source: tuple[int, ...], value: float) -> Iterator[tuple[str, Sampler]]:
    """Each samples one image into another, which starts out filled with the value."""
    m, size = np.array(case.dst_to_src, np.float64).reshape(3, 3), case.args["size"][::-1]
    flags = FILTERS[case.args.get("interpolation", "linear")]
    rest = (
        size,
        flags | cv2.WARP_INVERSE_MAP,
        CV_BORDERS[case.args.get("border", "constant")],
        [value] * 4,
    )
    yield "cv.warpPerspective", lambda x, out: cv2.warpPerspective(x, m, rest[0], out, *rest[1:])
    if not m[2, :2].any():
        yield "cv.warpAffine", lambda x, out: cv2.warpAffine(x, m[:2], rest[0], out, *rest[1:])
    if window := resized_window(m, source, case.args["size"]):
        sides = [side.stop - side.start for side in window[::-1]]
        yield "cv.resize", lambda x, out: cv2.resize(x, sides, out[window], 0, 0, flags)


def store_steps(case: Case, picture: Array, out: Array) -> list[Route]:
    """Splits a packed picture, and scales each plane into a planar output."""
    planes = [np.empty(picture.shape[:2], picture.dtype) for _ in range(picture.shape[2])]
    scale, bias = (
        np.broadcast_to(case.args.get(key, default), len(out))
        for key, default in (("scale", 1), ("bias", 0))
    )
    steps: list[Route] = [functools.partial(cv2.split, picture, planes)]
    for c, source in enumerate(case.args.get("channels", range(len(out)))):
        plane = planes[source]
        steps.append(
            functools.partial(
                cv2.addWeighted,
                plane,
                float(scale[c]),
                plane,
                0,
                float(bias[c]),
                out[c],
                cv2.CV_32F,
            )
        )
    return steps


def routes(case: Case, x: Array, ours: Array) -> Iterator[tuple[str, Route, Array]]:
    """Each route, with the array that it writes, in the units of `ours` less any shift of s8."""
    args, signed = case.args, case.dtype == "s8"
    image = (
        x[0].view(np.uint8) ^ 128
        if signed
        else x[0].astype(np.float32)
        if case.dtype == "f16"
        else x[0]
    )
    value, planar = args.get("value", 0) + 128 * signed, args.get("layout") == "nchw"
    first: list[Route] = []
    if args.get("format"):
        rgb = np.empty((*case.shape[1:3], 3), np.uint8)
        first, image = [functools.partial(cv2.cvtColor, x[0], cv2.COLOR_YUV2RGB_NV12, rgb)], rgb
    sources = list(image) if planar else [image]
    for name, sampler in samplers(case, sources[0].shape, value):
        pictures = np.full((len(sources), *args["size"], *sources[0].shape[2:]), value, image.dtype)
        steps = first + [
            functools.partial(sampler, *pair) for pair in zip(sources, pictures, strict=True)
        ]
        out = pictures
        if "out_dtype" in args:
            out = np.empty(ours.shape[1:], DTYPES[args["out_dtype"]])
            steps += store_steps(case, pictures[0], out)
        yield name, functools.partial(run_all, steps), out


def run_all(steps: list[Route]) -> None:
    for step in steps:
        step()
