"""Resize and letterbox, as warps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _weft


class Window(NamedTuple):
    """Where a letterbox put the picture, in pixels of the output."""

    x: int
    y: int
    width: int
    height: int


def _source(x: Any, options: dict[str, Any]) -> tuple[tuple[int, ...], int]:
    """The source's (height, width), and its number of images if it has a batch axis."""
    yuv = options.get("format") is not None
    shape = np.shape(x[0] if yuv else x)
    batched = len(shape) > 3 or (yuv and len(shape) == 3)
    has_channels = len(shape) > 2 + batched
    channels_last = has_channels and options.get("layout", "nhwc") == "nhwc"
    return shape[-3:-1] if channels_last else shape[-2:], shape[0] if batched else 0


def _for_each(matrix: NDArray[np.float32], images: int) -> NDArray[np.float32]:
    return np.broadcast_to(matrix, (images, 3, 3)) if images > 1 else matrix


def resize(x: Any, size: Sequence[int], **options: Any) -> Any:
    """Stretches each image to (height, width). `options` are those of `warp`."""
    sides, images = _source(x, options)
    matrix = _weft.resize_matrix(sides, size)
    return _weft.warp(x, _for_each(matrix, images), size, border="edge", **options)


def letterbox(
    x: Any, size: Sequence[int], *, centred: bool = True, **options: Any
) -> tuple[Any, Window]:
    """Fits each image inside (height, width), with bars of `value`. `options` are those of `warp`."""
    sides, images = _source(x, options)
    matrix, window = _weft.letterbox_matrix(sides, size, centred)
    out = _weft.warp(x, _for_each(matrix, images), size, border="edge", window=window, **options)
    return out, Window(*window)
