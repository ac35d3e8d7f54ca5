import os
from collections.abc import Iterable, Sequence
from typing import Any, Final, Literal, TypeAlias, final, overload

from _typeshed import structseq
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .graph import Tensor

_Array: TypeAlias = NDArray[Any]
_Ints: TypeAlias = Sequence[int] | NDArray[Any]
_Ends: TypeAlias = Sequence[int | None]
_Mode: TypeAlias = Literal["dcr", "crd"]
_Layout: TypeAlias = Literal["nchw", "nhwc"]
_Border: TypeAlias = Literal["constant", "edge", "reflect", "symmetric", "wrap"]

__version__: str

@final
class Kernel(structseq[str], tuple[str, str, str, str]):
    __match_args__: Final = ("name", "tier", "isa", "signature")
    @property
    def name(self) -> str: ...
    @property
    def tier(self) -> str: ...
    @property
    def isa(self) -> str: ...
    @property
    def signature(self) -> str: ...

@final
class Program:
    def __new__(
        cls, tensors: tuple[Any, ...], nodes: tuple[Any, ...], fuse: bool, device: str = "cpu", /
    ) -> Program: ...
    # An array for a graph of one output, and otherwise a tuple of them.
    def __call__(
        self, *inputs: ArrayLike, out: _Array | tuple[_Array, ...] | None = None, threads: int = 1
    ) -> Any: ...
    @property
    def kernels(self) -> tuple[Kernel, ...]: ...
    @property
    def arena_size(self) -> int: ...
    @property
    def quantisation(self) -> tuple[tuple[list[tuple[float, int]], int], ...]: ...

def load(path: str | bytes | os.PathLike[str] | os.PathLike[bytes], /) -> None: ...
def last_kernel() -> Kernel | None: ...
@overload
def permute(x: Tensor, perm: _Ints) -> Tensor: ...
@overload
def permute(
    x: ArrayLike, perm: _Ints, *, out: _Array | None = None, threads: int = 1, device: str = "cpu"
) -> _Array: ...
@overload
def depth_to_space(
    x: Tensor, block: int, mode: _Mode = "dcr", layout: _Layout = "nchw"
) -> Tensor: ...
@overload
def depth_to_space(
    x: ArrayLike,
    block: int,
    mode: _Mode = "dcr",
    layout: _Layout = "nchw",
    *,
    out: _Array | None = None,
    threads: int = 1,
    device: str = "cpu",
) -> _Array: ...
@overload
def space_to_depth(
    x: Tensor, block: int, mode: _Mode = "dcr", layout: _Layout = "nchw"
) -> Tensor: ...
@overload
def space_to_depth(
    x: ArrayLike,
    block: int,
    mode: _Mode = "dcr",
    layout: _Layout = "nchw",
    *,
    out: _Array | None = None,
    threads: int = 1,
    device: str = "cpu",
) -> _Array: ...
@overload
def tile(x: Tensor, repeats: _Ints) -> Tensor: ...
@overload
def tile(
    x: ArrayLike,
    repeats: _Ints,
    *,
    out: _Array | None = None,
    threads: int = 1,
    device: str = "cpu",
) -> _Array: ...
@overload
def pad(
    x: Tensor, before: _Ints, after: _Ints, mode: _Border = "constant", value: Any = 0
) -> Tensor: ...
@overload
def pad(
    x: ArrayLike,
    before: _Ints,
    after: _Ints,
    mode: _Border = "constant",
    value: Any = 0,
    *,
    out: _Array | None = None,
    threads: int = 1,
    device: str = "cpu",
) -> _Array: ...
@overload
def reshape(x: Tensor, shape: _Ints) -> Tensor: ...
@overload
def reshape(
    x: ArrayLike, shape: _Ints, *, out: _Array | None = None, threads: int = 1, device: str = "cpu"
) -> _Array: ...
@overload
def expand(x: Tensor, shape: _Ints) -> Tensor: ...
@overload
def expand(
    x: ArrayLike, shape: _Ints, *, out: _Array | None = None, threads: int = 1, device: str = "cpu"
) -> _Array: ...
@overload
def slice(x: Tensor, start: _Ends, stop: _Ends, step: _Ints | None = None) -> Tensor: ...
@overload
def slice(
    x: ArrayLike,
    start: _Ends,
    stop: _Ends,
    step: _Ints | None = None,
    *,
    out: _Array | None = None,
    threads: int = 1,
    device: str = "cpu",
) -> _Array: ...
@overload
def concat(xs: Iterable[Tensor], axis: int = 0) -> Tensor: ...
@overload
def concat(
    xs: Iterable[ArrayLike],
    axis: int = 0,
    *,
    out: _Array | None = None,
    threads: int = 1,
    device: str = "cpu",
) -> _Array: ...
@overload
def split(x: Tensor, sizes: int | _Ints, axis: int = 0) -> tuple[Tensor, ...]: ...
@overload
def split(
    x: ArrayLike,
    sizes: int | _Ints,
    axis: int = 0,
    *,
    out: Iterable[_Array] | None = None,
    threads: int = 1,
    device: str = "cpu",
) -> tuple[_Array, ...]: ...
@overload
def warp(
    x: Tensor | tuple[Tensor, Tensor],
    dst_to_src: Tensor | ArrayLike,
    size: _Ints,
    layout: _Layout = "nhwc",
    border: _Border | Literal["transparent"] = "constant",
    value: ArrayLike = 0,
    interpolation: Literal["linear", "nearest", "cubic"] = "linear",
    index: Tensor | _Ints | None = None,
    out_dtype: DTypeLike | None = None,
    out_layout: _Layout | None = None,
    channels: _Ints | None = None,
    scale: ArrayLike = 1,
    bias: ArrayLike = 0,
    clip_horizon: bool = False,
    format: Literal["nv12", "nv21"] | None = None,
    yuv: Literal["bt601", "bt709"] = "bt601",
    full_range: bool = False,
    *,
    window: _Ints | None = None,
) -> Tensor: ...
@overload
def warp(
    x: ArrayLike | tuple[ArrayLike, ArrayLike],
    dst_to_src: ArrayLike,
    size: _Ints,
    layout: _Layout = "nhwc",
    border: _Border | Literal["transparent"] = "constant",
    value: ArrayLike = 0,
    interpolation: Literal["linear", "nearest", "cubic"] = "linear",
    index: _Ints | None = None,
    out_dtype: DTypeLike | None = None,
    out_layout: _Layout | None = None,
    channels: _Ints | None = None,
    scale: ArrayLike = 1,
    bias: ArrayLike = 0,
    clip_horizon: bool = False,
    format: Literal["nv12", "nv21"] | None = None,
    yuv: Literal["bt601", "bt709"] = "bt601",
    full_range: bool = False,
    *,
    window: _Ints | None = None,
    out: _Array | None = None,
    threads: int = 1,
    device: str = "cpu",
) -> _Array: ...
def invert(matrix: ArrayLike, /) -> _Array: ...
def matrix_from_points(dst_points: ArrayLike, src_points: ArrayLike, /) -> _Array: ...
def resize_matrix(src_size: _Ints, size: _Ints, /) -> _Array: ...
def letterbox_matrix(
    src_size: _Ints, size: _Ints, centred: bool = True, /
) -> tuple[_Array, tuple[int, int, int, int]]: ...
