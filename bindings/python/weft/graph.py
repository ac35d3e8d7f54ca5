"""Graphs. Give an operator a graph's tensor, and it adds itself to that graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _weft

_TRANSIENT, _INPUT, _OUTPUT, _CONSTANT = range(4)  # weft_role


@dataclass(frozen=True, eq=False, repr=False)
class Tensor:
    """A tensor of a graph. It has no data until the compiled graph runs."""

    graph: Graph
    dtype: np.dtype[Any]
    _role: int = _TRANSIENT
    _shape: Sequence[int] | None = None
    _data: NDArray[Any] | None = None
    _quantisation: tuple[bytes, bytes, int] = (b"", b"", 0)

    def __post_init__(self) -> None:
        if self._quantisation[0] and not self.dtype.isnative:
            raise TypeError(f"a quantised tensor must have native byte order, not {self.dtype}")

    def _single(self, op: bytes) -> Tensor:
        output = Tensor(self.graph, self.dtype)
        self.graph._nodes.append(_Node(op, (self,), (output,)))
        return output

    def _warp(
        self, op: bytes, dtype: np.dtype[Any], matrices: Any, chroma: Any, index: Any
    ) -> Tensor:
        inputs = [self]
        for name, given, kind in (
            ("dst_to_src", matrices, np.float32),
            ("the chroma", chroma, np.uint8),
            ("index", index, np.int32),
        ):
            if isinstance(given, Tensor) and given.graph is not self.graph:
                raise TypeError("warp: its inputs are tensors of different graphs")
            if isinstance(given, Tensor):
                inputs.append(given)
            elif given is not None:
                data = np.asarray(given).astype(kind)
                if kind is not np.float32 and np.any(data != given):
                    raise ValueError(f"warp: {name} must be whole numbers that fit {data.dtype}")
                inputs.append(self.graph.constant(data))
        output = Tensor(self.graph, dtype)
        self.graph._nodes.append(_Node(op, tuple(inputs), (output,)))
        return output

    def _several(
        self, op: bytes, inputs: tuple[Tensor, ...], count: int, sizes: Sequence[int] | None
    ) -> tuple[Tensor, ...]:
        for index, tensor in enumerate(inputs):
            if not isinstance(tensor, Tensor) or tensor.graph is not self.graph:
                raise TypeError(f"input {index} is not a tensor of this graph")
            if tensor.dtype != self.dtype:
                raise TypeError(f"input {index} is {tensor.dtype}, but must be {self.dtype}")
        outputs = tuple(Tensor(self.graph, self.dtype) for _ in range(count))
        self.graph._nodes.append(_Node(op, inputs, outputs, sizes or ()))
        return outputs


@dataclass(frozen=True)
class _Node:
    op: bytes
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    sizes: Sequence[int] = ()


def _quantisation(
    scale: ArrayLike | None, zero_point: ArrayLike, axis: int
) -> tuple[bytes, bytes, int]:
    if scale is None:
        if np.any(zero_point):
            raise ValueError("zero_point needs a scale")
        return b"", b"", 0
    scales, zeros = np.broadcast_arrays(np.asarray(scale, np.float32), zero_point)
    stored = zeros.astype(np.int32)
    if np.any(stored != zeros):
        raise ValueError("zero_point must be whole numbers of at most 32 bits")
    return scales.tobytes(), stored.tobytes(), axis


class Graph:
    """Collects operators, to fuse them and run them as one call."""

    def __init__(self) -> None:
        self._inputs: list[Tensor] = []
        self._nodes: list[_Node] = []
        self._quantised: dict[Tensor, tuple[bytes, bytes, int]] = {}

    def input(
        self,
        shape: Sequence[int],
        dtype: DTypeLike,
        *,
        scale: ArrayLike | None = None,
        zero_point: ArrayLike = 0,
        axis: int = 0,
    ) -> Tensor:
        """Declares the next argument. Several scales quantise it per channel, along `axis`."""
        tensor = Tensor(
            self,
            np.dtype(dtype),
            _INPUT,
            tuple(shape),
            None,
            _quantisation(scale, zero_point, axis),
        )
        self._inputs.append(tensor)
        return tensor

    def constant(
        self,
        data: ArrayLike,
        *,
        scale: ArrayLike | None = None,
        zero_point: ArrayLike = 0,
        axis: int = 0,
    ) -> Tensor:
        """Declares a tensor that holds a copy of `data`."""
        copy = np.array(data, order="C")
        return Tensor(
            self, copy.dtype, _CONSTANT, copy.shape, copy, _quantisation(scale, zero_point, axis)
        )

    def quantise(self, tensor: Tensor, scale: float, zero_point: int = 0) -> Tensor:
        """Has a warp store its real results in `tensor` with this scale and zero point."""
        if not isinstance(tensor, Tensor) or tensor.graph is not self:
            raise TypeError("quantise takes a tensor of this graph")
        self._quantised[tensor] = _quantisation(scale, zero_point, 0)
        return tensor

    def compile(self, *outputs: Tensor, fuse: bool = True, device: str = "cpu") -> _weft.Program:
        """A callable that takes the inputs and returns these outputs."""
        return _weft.Program(*self._describe(outputs), fuse, device)

    def _describe(self, outputs: tuple[Tensor, ...]) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """The tensors and nodes, in the form that programs.c reads."""
        if not outputs or any(not isinstance(t, Tensor) or t.graph is not self for t in outputs):
            raise TypeError("compile takes one or more tensors of this graph")
        ids = {tensor: index for index, tensor in enumerate(self._inputs)}
        for tensor in outputs:
            # One that is an argument, or is wanted twice, needs a copy to stand for it.
            needs_copy = tensor in ids or tensor._role == _CONSTANT
            ids[_weft.expand(tensor, ()) if needs_copy else tensor] = len(ids)
        wanted = range(len(self._inputs), len(ids))

        def number(tensors: tuple[Tensor, ...]) -> bytes:
            return np.array([ids.setdefault(t, len(ids)) for t in tensors], np.int32).tobytes()

        nodes = tuple(
            (n.op, number(n.inputs), number(n.outputs), np.array(n.sizes, np.int64).tobytes())
            for n in self._nodes
        )
        tensors = tuple(
            (
                _OUTPUT if i in wanted else t._role,
                t.dtype,
                t._shape,
                t._data,
                *self._quantised.get(t, t._quantisation),
            )
            for t, i in ids.items()
        )
        return tensors, nodes
