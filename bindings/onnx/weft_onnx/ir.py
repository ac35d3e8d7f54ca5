"""A model with its names resolved, and what is known of each tensor before it runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count
from typing import Any

import onnx
from numpy.typing import NDArray

# A size that is not fixed is a symbol. Equal symbols are equal sizes.
Size = int | str
Shape = tuple[Size, ...]
Array = NDArray[Any]

_symbols = count()


def new_symbol() -> str:
    return f"s{next(_symbols)}"


def is_fixed(shape: Shape | None) -> bool:
    return shape is not None and all(isinstance(size, int) for size in shape)


def printable(text: str | bytes) -> str:
    """Text from a model, on one line. Protobuf hands over bytes where it is not UTF-8."""
    if isinstance(text, bytes):
        text = text.decode(errors="backslashreplace")
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class Origin(IntEnum):
    """What a tensor depends on."""

    CONSTANTS = 0
    SIZES = 1
    DATA = 2


@dataclass(eq=False)
class Value:
    name: str = ""
    dtype: int = onnx.TensorProto.UNDEFINED
    shape: Shape | None = None
    origin: Origin = Origin.DATA
    # Kept for small tensors only. An array of objects holds sizes, some of them symbols.
    data: Array | None = None
    # The type of a sequence, a map or an optional.
    container: onnx.TypeProto | None = None
    # True if it holds the stored integers of what, in the model, is a tensor of real numbers.
    is_retyped: bool = False

    @property
    def has_type(self) -> bool:
        return bool(self.dtype or self.container)

    @property
    def constant(self) -> Array | None:
        return None if self.data is None or self.data.dtype == object else self.data


@dataclass(eq=False)
class Node:
    proto: onnx.NodeProto
    name: str
    op: str  # with its domain in front, unless that is ONNX's own
    attributes: dict[str, Any]
    inputs: list[Value | None]
    outputs: list[Value] = field(default_factory=list)
    bodies: list["Graph"] = field(default_factory=list)
    fault: str | None = None  # why shape inference refused it

    def input(self, index: int) -> Value | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def reads(self) -> Iterator[Value]:
        """The tensors whose elements it or its subgraphs need. A fixed shape needs none."""
        if self.op not in ("Shape", "Size") or self.outputs[0].constant is None:
            yield from filter(None, self.inputs)
        for body in self.bodies:
            yield from body.outputs
            for node in body.nodes:
                yield from node.reads()


@dataclass(eq=False)
class Graph:
    proto: onnx.GraphProto
    nodes: list[Node]  # each after those that it reads from
    outputs: list[Value]
    runs: bool = True  # false for the branch that a constant condition rules out

    def walk(self, runs: bool = True) -> Iterator[tuple[Node, bool]]:
        """Every node, those of subgraphs included, and whether it can ever run."""
        for node in self.nodes:
            yield node, runs
            for body in node.bodies:
                yield from body.walk(runs and body.runs)

    def readers(self) -> dict[Value, list[Node | None]]:
        """Who reads each tensor. None stands for the graph's caller."""
        readers: dict[Value, list[Node | None]] = {value: [None] for value in self.outputs}
        for node in self.nodes:
            for value in dict.fromkeys(node.reads()):
                readers.setdefault(value, []).append(node)
        return readers


def from_type(proto: onnx.TypeProto, symbols: dict[str, Size]) -> Value:
    """A tensor of this type. `symbols` says what each named size stands for, and gains new ones."""
    if not proto.HasField("tensor_type"):
        return Value(container=proto if proto.WhichOneof("value") else None)

    def size(dim: onnx.TensorShapeProto.Dimension) -> Size:
        if dim.HasField("dim_value") and dim.dim_value >= 0:
            return dim.dim_value
        # Exporters write "?" and the like for sizes that have nothing to do with each other.
        name = printable(dim.dim_param)
        return symbols.setdefault(name, new_symbol()) if name.isidentifier() else new_symbol()

    tensor = proto.tensor_type
    shape = tuple(map(size, tensor.shape.dim)) if tensor.HasField("shape") else None
    return Value(dtype=tensor.elem_type, shape=shape)


def to_type(value: Value) -> onnx.TypeProto:
    return value.container or onnx.helper.make_tensor_type_proto(value.dtype, value.shape)
