"""Draws cases from a seed: every operator, type and border, at ranks 1 to 8."""

from __future__ import annotations

import math
import random
from typing import Any

import numpy as np
from case import DTYPES, Case

LEAST_BYTES = 100
MOST_WARP_PIXELS = 3840 * 2160
BORDERS = ["constant", "edge", "reflect", "symmetric", "wrap"]
Problem = tuple[list[int], dict[str, Any]]


def log_uniform(rng: random.Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(max(high, low))))


def extent_near(rng: random.Random, size: float) -> int:
    """A prime, a power of two or neither, as often each."""
    n, kind = max(round(size), 1), rng.randrange(3)
    while kind == 0 and any(n % d == 0 for d in range(2, math.isqrt(n) + 1)):
        n += 1
    return 1 << round(math.log2(n)) if kind == 1 else n


def extents(rng: random.Random, rank: int, elements: float) -> list[int]:
    shares, shape = [rng.expovariate(1) for _ in range(rank)], []
    for k in range(rank):
        shape.append(extent_near(rng, max(elements, 1) ** (shares[k] / sum(shares[k:]))))
        elements /= shape[-1]
    rng.shuffle(shape)
    return shape


def some_axes(rng: random.Random, rank: int) -> list[int]:
    return rng.sample(range(rank), rng.randint(1, min(rank, 3)))


def permute(rng: random.Random, elements: float) -> Problem:
    rank = rng.randint(2, 8)
    return extents(rng, rank, elements), {"perm": rng.sample(range(rank), rank)}


def blocks(rng: random.Random, elements: float, to_space: bool) -> Problem:
    block, layout = rng.choice([2, 2, 3, 4, 5, 8]), rng.choice(["nchw", "nhwc"])
    batch = rng.choice([1, 1, 2, 3])
    depth, *sides = extents(rng, 3, elements / block**2 / batch)
    depth, sides = (depth * block**2, sides) if to_space else (depth, [n * block for n in sides])
    shape = [batch, depth, *sides] if layout == "nchw" else [batch, *sides, depth]
    return shape, {"block": block, "mode": rng.choice(["dcr", "crd"]), "layout": layout}


def tile(rng: random.Random, elements: float) -> Problem:
    repeats = [1] * rng.randint(1, 8)
    for k in some_axes(rng, len(repeats)):
        repeats[k] = round(log_uniform(rng, 2, min(elements ** (1 / 3), 100)))
    return extents(rng, len(repeats), elements / math.prod(repeats)), {"repeats": repeats}


def pad(rng: random.Random, elements: float) -> Problem:
    shape = extents(rng, rng.randint(1, 8), elements)
    before, after = [0] * len(shape), [0] * len(shape)
    for k in some_axes(rng, len(shape)):
        for side in (before, after):
            side[k] = int(log_uniform(rng, 0.7, min(shape[k] / 2 + 2, 64)))
    return shape, {"before": before, "after": after, "mode": rng.choice(BORDERS)}


def window(rng: random.Random, elements: float) -> Problem:
    shape = extents(rng, rng.randint(1, 8), elements)
    start, stop, step = [0] * len(shape), list(shape), [1] * len(shape)
    for k in some_axes(rng, len(shape))[:2]:
        step[k] = rng.choice([1, 2, 3, -1])
        shape[k] = shape[k] * abs(step[k]) + 1
        start[k], stop[k] = (1, shape[k]) if step[k] > 0 else (shape[k] - 1, 0)
    return shape, {"start": start, "stop": stop, "step": step}


def warp(rng: random.Random, name: str, dtype: str, elements: float) -> Case:
    """A resize, a rotation or a perspective about the centres, of most of the source."""
    depth = rng.choice([1, 1, 2, 3, 3, 3, 4, 4, 8, 16])
    layout = "nchw" if depth > 4 or rng.random() < 0.2 else "nhwc"
    pixels, aspect = min(elements / depth, MOST_WARP_PIXELS), log_uniform(rng, 0.5, 2)
    size = [max(extent_near(rng, math.sqrt(pixels * a)), 4) for a in (1 / aspect, aspect)]
    zoom = log_uniform(rng, 0.4, min(3, math.sqrt(2 * MOST_WARP_PIXELS / pixels)))
    height, width = (max(round(n * zoom), 4) for n in size)
    kind = rng.randrange(3)
    turn = rng.uniform(-math.pi, math.pi) * rng.choice([0.1, 1]) if kind else 0
    tilt = [rng.uniform(-0.3, 0.3) / n if kind == 2 else 0 for n in size[::-1]]
    cos, sin = math.cos(turn), math.sin(turn)
    matrix = (
        np.array(
            [
                [width / size[1], 0, (width - 1) / 2],
                [0, height / size[0], (height - 1) / 2],
                [0, 0, 1],
            ]
        )
        @ np.array([[cos, -sin, 0], [sin, cos, 0], [*tilt, 1]])
        @ np.array([[1, 0, (1 - size[1]) / 2], [0, 1, (1 - size[0]) / 2], [0, 0, 1]])
    )
    args = {
        "size": size,
        "layout": layout,
        "border": rng.choice([*BORDERS, "transparent"]) if kind else "edge",
        "interpolation": rng.choice(["linear", "linear", "linear", "nearest", "cubic"]),
    }
    shape = [1, height, width, depth] if layout == "nhwc" else [1, depth, height, width]
    return Case(name, "warp", dtype, shape, args, dst_to_src=matrix.ravel().tolist())


def view_strides(rng: random.Random, shape: list[int], width: int) -> list[int]:
    """Of a crop of a larger tensor, of every other position on an axis, or of a flip."""
    axis, kind, strides = rng.randrange(len(shape)), rng.randrange(3), [0] * len(shape)
    for k in reversed(range(len(shape))):
        step = [1, 2, -1][kind] if k == axis else 1
        strides[k] = width * step
        width *= shape[k] * abs(step) + (rng.randint(1, 8) if (k, kind) == (axis, 0) else 0)
    return strides


MOVES = {
    "permute": permute,
    "depth_to_space": lambda rng, elements: blocks(rng, elements, True),
    "space_to_depth": lambda rng, elements: blocks(rng, elements, False),
    "tile": tile,
    "pad": pad,
    "slice": window,
}
WEIGHTS = {"permute": 6, "pad": 4, "warp": 4, "tile": 2, "slice": 1}


def draw_one(rng: random.Random, number: int, most_bytes: float) -> Case:
    ops = [*MOVES, "warp"]
    op = rng.choices(ops, [WEIGHTS.get(op, 1.5) for op in ops])[0]
    dtype = rng.choice(list(DTYPES))
    name, width = f"{op}_{number}", np.dtype(DTYPES[dtype]).itemsize
    while True:
        elements = log_uniform(rng, LEAST_BYTES, most_bytes) / width
        if op == "warp":
            case = warp(rng, name, dtype, elements)
            break
        case = Case(name, op, dtype, *MOVES[op](rng, elements))
        case.strides = view_strides(rng, case.shape, width) if rng.random() < 0.2 else []
        if LEAST_BYTES <= math.prod(case.output_shape()) * width <= most_bytes:
            break
    case.offsets = [rng.choice([0, 16, rng.randrange(0, 64, width)]) for _ in range(2)]
    return case


def draw(seed: int, count: int, most_bytes: float) -> list[Case]:
    return [draw_one(random.Random(f"{seed}:{i}"), i, most_bytes) for i in range(count)]
