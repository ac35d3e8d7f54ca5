"""Asks onnx and onnxruntime for the types of one node's outputs, and for the small values."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .ir import (
    Array,
    Node,
    Origin,
    Shape,
    Size,
    Value,
    from_type,
    is_fixed,
    new_symbol,
    printable,
    to_type,
)

# Enough for amounts and quantisation. Weights are never read or computed.
MAX_FOLDED = 4096

RANDOM = ("Random", "Bernoulli", "Multinomial")
# These pick and join elements, so they work as well on symbols as on numbers.
STRUCTURAL = {"Concat", "Gather", "Identity", "Reshape", "Slice", "Split", "Squeeze", "Unsqueeze"}
# These turn a few sizes into a tensor of that size.
SPREADING = {"ConstantOfShape", "Expand", "Range", "Tile"}
INDEX_TYPES = (onnx.TensorProto.INT32, onnx.TensorProto.INT64)


def _count(shape: Sequence[Size] | None) -> int:
    """The elements in a fixed shape."""
    return math.prod(map(int, shape or ()))


def is_small(shape: Shape | None) -> bool:
    return is_fixed(shape) and _count(shape) <= MAX_FOLDED


def outputs(node: Node, opsets: dict[str, int]) -> list[Value]:
    """What `node` makes. If its inputs do not suit it, this sets its `fault`."""
    # Plain names keep a model's own text, which may not be UTF-8, out of the libraries.
    proto, alone = node.proto, onnx.NodeProto()
    alone.CopyFrom(proto)
    alone.name = ""
    alone.domain = "" if proto.domain == "ai.onnx" else proto.domain
    alone.input[:] = [f"input{k}" if value else "" for k, value in enumerate(node.inputs)]
    alone.output[:] = [f"output{k}" if name else "" for k, name in enumerate(proto.output)]
    given = {name: value for name, value in zip(alone.input, node.inputs, strict=True) if value}

    try:
        values = _types(alone, given, opsets)
        if node.op == "Reshape" and list(given) == ["input0", "input1"]:
            _settle_reshape(node, given["input0"], given["input1"], values[0])
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError) as error:
        node.fault = printable(str(error).strip())
        return [Value() for _ in proto.output]

    origin = max((value.origin for value in given.values()), default=Origin.CONSTANTS)
    if node.op in ("Shape", "Size"):
        origin = Origin.SIZES
    elif node.op.startswith(RANDOM) or (node.op in SPREADING and origin == Origin.SIZES):
        origin = Origin.DATA
    for value in values:
        value.origin = origin
    if origin != Origin.DATA and all(is_small(value.shape) for value in values):
        for value, data in zip(values, _fold(alone, node, given, opsets), strict=False):
            if data.dtype != object or (value.dtype in INDEX_TYPES and _all_numbers(data)):
                value.data = data.astype(helper.tensor_dtype_to_np_dtype(value.dtype))
                value.origin = Origin.CONSTANTS
            elif value.dtype in INDEX_TYPES:
                value.data = data
    return values


def _all_numbers(data: Array) -> bool:
    return not any(isinstance(item, str) for item in data.flat)


def _types(alone: onnx.NodeProto, given: dict[str, Value], opsets: dict[str, int]) -> list[Value]:
    if not all(value.has_type for value in given.values()):
        return [Value() for _ in alone.output]
    types = {name: to_type(value) for name, value in given.items()}
    data = {
        name: numpy_helper.from_array(value.constant, name)
        for name, value in given.items()
        if value.constant is not None
    }
    imports = [helper.make_opsetid(*opset) for opset in opsets.items()]
    schema = None
    with suppress(onnx.defs.SchemaError, KeyError, TypeError):
        schema = onnx.defs.get_schema(alone.op_type, opsets[alone.domain], alone.domain)
    if schema and schema.has_type_and_shape_inference_function:
        found = onnx.shape_inference.infer_node_outputs(
            schema, alone, types, data, opset_imports=imports
        )
    else:
        found = _ask_onnxruntime(alone, types, data, imports)
    symbols: dict[str, Size] = {
        size: size
        for value in given.values()
        for size in value.shape or ()
        if isinstance(size, str)
    }
    return [from_type(found.get(name, onnx.TypeProto()), symbols) for name in alone.output]


def _ask_onnxruntime(
    alone: onnx.NodeProto,
    types: dict[str, onnx.TypeProto],
    data: dict[str, onnx.TensorProto],
    imports: list[onnx.OperatorSetIdProto],
) -> dict[str, onnx.TypeProto]:
    """ONNX Runtime also knows its own operators, and those that are defined as functions."""
    import onnxruntime  # most models start sooner without it

    graph = helper.make_graph(
        [alone],
        "alone",
        [helper.make_value_info(name, proto) for name, proto in types.items() if name not in data],
        [onnx.ValueInfoProto(name=name) for name in alone.output if name],
        list(data.values()),
    )
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    found = {}
    with suppress(Exception):  # a custom operator: its outputs stay unknown
        model = helper.make_model(graph, opset_imports=imports, ir_version=8).SerializeToString()
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        for output in session.get_outputs():
            dtype = onnx.TensorProto.DataType.Value(output.type[len("tensor(") : -1].upper())
            # It gives [] both for a scalar and for an unknown rank.
            found[output.name] = helper.make_tensor_type_proto(dtype, output.shape or None)
    return found


def _settle_reshape(node: Node, source: Value, target: Value, output: Value) -> None:
    """Does what onnx leaves undone. A wrong pin often shows first as a count that differs."""
    if not is_fixed(output.shape):
        output.shape = _reshaped(node, source, target) or output.shape
    both_fixed = is_fixed(source.shape) and is_fixed(output.shape)
    if both_fixed and _count(source.shape) != _count(output.shape):
        raise ValueError(f"it reshapes {_count(source.shape)} elements to {_count(output.shape)}")


def _reshaped(node: Node, source: Value, target: Value) -> Shape | None:
    """Reshape's output when sizes are symbols, which onnx cannot take as a tensor's elements."""
    if target.data is None:
        return None
    sizes: list[Size] = target.data.ravel().tolist()
    old = source.shape or ()
    for axis, size in enumerate(sizes):
        if size == 0 and not node.attributes.get("allowzero"):
            sizes[axis] = old[axis] if axis < len(old) else new_symbol()
    if -1 in sizes:
        rest = Counter(size for size in sizes if size != -1)
        above, below = (
            list((Counter(old) - rest).elements()),
            list((rest - Counter(old)).elements()),
        )
        left: Size = new_symbol()
        if source.shape is not None and is_fixed((*above, *below)) and 0 not in below:
            left = _count(above) // _count(below)
        sizes[sizes.index(-1)] = left
    return tuple(sizes)


def _elements(value: Value) -> Array | None:
    """A tensor's elements, with a symbol for each that is an unknown size."""
    if value.data is None and value.dtype in INDEX_TYPES and is_small(value.shape):
        shape = tuple(map(int, value.shape or ()))
        symbols = [new_symbol() for _ in range(math.prod(shape))]
        return np.array(symbols, object).reshape(shape)
    return value.data


def _fold(
    alone: onnx.NodeProto, node: Node, given: dict[str, Value], opsets: dict[str, int]
) -> list[Array]:
    """The elements of each output, or nothing if they are not known."""
    first = node.input(0) or Value()
    if node.op == "Shape" and first.shape is not None:
        sizes = first.shape[node.attributes.get("start") : node.attributes.get("end")]
        return [np.array(sizes, object)]
    if node.op == "Size" and is_fixed(first.shape):
        return [np.array(_count(first.shape))]
    if node.op == "Cast" and node.attributes["to"] in INDEX_TYPES and first.constant is None:
        return [] if first.data is None else [first.data]

    movable = len(given) if node.op == "Concat" else node.op in STRUCTURAL
    feeds = {
        name: _elements(value) if k < movable else value.constant
        for k, (name, value) in enumerate(given.items())
    }
    known = [data for data in feeds.values() if data is not None]
    if len(known) == len(feeds):
        from onnx.reference import ReferenceEvaluator  # slow to load, and often not needed

        dtype = object if any(data.dtype == object for data in known) else None
        with suppress(Exception):  # the reference lacks some operators; their outputs stay unknown
            results = ReferenceEvaluator(alone, opsets=opsets).run(None, feeds)
            return [np.asarray(result, dtype) for result in results]
    return []


def either(a: Value, b: Value) -> Value:
    """What holds of a tensor that may be `a` or `b`."""
    shape = None
    if a.shape is not None and b.shape is not None and len(a.shape) == len(b.shape):
        shape = tuple(m if m == n else new_symbol() for m, n in zip(a.shape, b.shape, strict=True))
    return replace(a, dtype=a.dtype or b.dtype, shape=shape, origin=Origin.DATA, data=None)
