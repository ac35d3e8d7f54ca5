"""Fast kernels for the operators that move tensors around."""

from ._weft import (
    Kernel,
    Program,
    __version__,
    concat,
    depth_to_space,
    expand,
    last_kernel,
    load,
    pad,
    permute,
    reshape,
    slice,
    space_to_depth,
    split,
    tile,
)
from .graph import Graph, Tensor

__all__ = [
    "Graph",
    "Kernel",
    "Program",
    "Tensor",
    "__version__",
    "concat",
    "depth_to_space",
    "expand",
    "last_kernel",
    "load",
    "pad",
    "permute",
    "reshape",
    "slice",
    "space_to_depth",
    "split",
    "tile",
]
