"""PyTorch's routes, on whichever device holds the tensors."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from case import Case, Routes, as_permute, as_tile, merged, padded_axes
from torch.nn import functional

Tensor = Any
PAD_MODES = {"edge": "replicate", "wrap": "circular"}
GRID_BORDERS = {"constant": "zeros", "edge": "border"}
FILTERS = {"linear": "bilinear", "nearest": "nearest", "cubic": "bicubic"}


def copy(source: Tensor, target: Tensor) -> Routes:
    yield "torch", lambda: target.copy_(source)


def pad(case: Case, x: Tensor) -> Routes:
    before, after, mode = case.args["before"], case.args["after"], case.args.get("mode", "constant")
    axes = padded_axes(before, after)
    amounts = [n for k in range(x.ndim - 1, axes[0] - 1, -1) for n in (before[k], after[k])]
    batch, value = x.reshape(1, -1, *x.shape[axes[0] :]), case.args.get("value") or None
    yield "torch", lambda: functional.pad(batch, amounts, PAD_MODES.get(mode, mode), value)


def move_routes(case: Case, x: Tensor, out: Tensor) -> Routes:
    """Of any move but a slice. Some may not apply, and some may copy `x` beforehand."""
    if case.op == "pad":
        yield from pad(case, x)
    elif case.op == "tile":
        view, spread = as_tile(case.shape, case.args["repeats"])
        yield from copy(x.reshape(view), out.reshape(spread))
    else:
        view, perm, _ = as_permute(case.op, x.shape, case.args)
        if x.is_contiguous():
            view, perm = merged(view, perm)
        yield from copy(x.reshape(view).permute(perm), out.reshape([view[k] for k in perm]))
    if case.args.get("mode") == "crd" and case.args.get("layout", "nchw") == "nchw":
        shuffle = torch.pixel_shuffle if case.op == "depth_to_space" else torch.pixel_unshuffle
        yield "torch.pixel_shuffle", lambda: shuffle(x, case.args["block"])


def grid_of(case: Case, image: Tensor, centres: bool) -> Tensor:
    """Positions from -1 to 1, between the outermost pixels' `centres` or else their edges."""
    y, x = torch.meshgrid(*map(torch.arange, case.args["size"]), indexing="ij")
    matrix = torch.tensor(case.dst_to_src, dtype=torch.float64).reshape(3, 3)
    uvw = torch.stack([x, y, torch.ones_like(x)], -1).double() @ matrix.T
    at, sides = uvw[..., :2] / uvw[..., 2:], torch.tensor(image.shape[:1:-1])
    if case.args.get("border") == "wrap":
        at %= sides
    grid = 2 * at / (sides - 1) - 1 if centres else (2 * at + 1) / sides - 1
    return grid[None].to(image)


def warp_routes(case: Case, x: Tensor) -> Routes:
    """Each samples f32 and returns NCHW. The conversion and the grid are not timed, and channel
    order, scale and bias are left out. A wrapped border is wrong along its seams."""
    border = case.args.get("border", "constant")
    mode = FILTERS[case.args.get("interpolation", "linear")]
    image = (x if case.args.get("layout") == "nchw" else x.permute(0, 3, 1, 2)).float()
    image -= case.args.get("value", 0)
    centres = border == "reflect"
    rest = grid_of(case, image, centres), mode, GRID_BORDERS.get(border, "reflection"), centres
    for order, pixels in (("", image.contiguous()), (" nhwc", image)):
        yield "grid_sample" + order, partial(functional.grid_sample, pixels, *rest)
        yield (
            "interpolate" + order,
            partial(functional.interpolate, pixels, case.args["size"], mode=mode),
        )
