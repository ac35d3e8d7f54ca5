"""Resize and letterbox, as warps."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _weft
from .graph import Tensor


class Window(NamedTuple):
    """Where a letterbox put the picture, in pixels of the output."""

    x: int
    y: int
    width: int
    height: int


def _shape(x: Any, name: str) -> tuple[int, ...]:
    shape = x._shape if isinstance(x, Tensor) else np.shape(x)
    if shape is None:
        raise TypeError(f"in a graph, {name} must be an input or a constant; otherwise use warp")
    return tuple(shape)


def _source(x: Any, options: dict[str, Any]) -> tuple[tuple[int, ...], int]:
    """The source's (height, width), and its number of images."""
    yuv = options.get("format") is not None
    if yuv and not (isinstance(x, tuple | list) and len(x) == 2):
        raise TypeError("with a format, x is (luma, chroma)")
    shape = _shape(x[0] if yuv else x, "x")
    if not 2 <= len(shape) <= 4:
        raise ValueError(f"x has {len(shape)} axes, not 2 to 4")
    batched = len(shape) > 3 or (yuv and len(shape) == 3)
    has_channels = len(shape) > 2 + batched
    channels_last = has_channels and options.get("layout") != "nchw"
    return shape[-3:-1] if channels_last else shape[-2:], shape[0] if batched else 1


def _for_each(matrix: NDArray[np.float32], images: int, index: Any) -> NDArray[np.float32]:
    count = images if index is None else math.prod(_shape(index, "index"))
    return matrix if count == 1 else np.broadcast_to(matrix, (count, 3, 3))


def resize(x: Any, size: Sequence[int], **options: Any) -> Any:
    """Stretches each image to (height, width). `options` are those of `warp`."""
    sides, images = _source(x, options)
    matrices = _for_each(_weft.resize_matrix(sides, size), images, options.get("index"))
    return _weft.warp(x, matrices, size, border="edge", **options)


def letterbox(
    x: Any, size: Sequence[int], *, centred: bool = True, **options: Any
) -> tuple[Any, Window]:
    """Fits each image in (height, width), with bars of `value`. `options` are those of `warp`."""
    sides, images = _source(x, options)
    matrix, window = _weft.letterbox_matrix(sides, size, centred)
    matrices = _for_each(matrix, images, options.get("index"))
    return _weft.warp(x, matrices, size, border="edge", window=window, **options), Window(*window)
