"""Walks a model once, subgraphs included, and carries shapes and constants forward."""

from collections import ChainMap
from collections.abc import Container
from dataclasses import replace
from pathlib import Path

import onnx
from onnx import helper, numpy_helper

from . import ModelError, evaluate
from .ir import Graph, Node, Origin, Size, Value, from_type, new_symbol, printable
from .protos import in_order, subgraphs

Scope = ChainMap[str, Value]


def infer(model: onnx.ModelProto, inputs: dict[str, Value], folder: Path) -> Graph:
    """`folder` is where the model's external data lies. `inputs` override initializers."""
    opsets = {"" if o.domain == "ai.onnx" else o.domain: o.version for o in model.opset_import}
    return _Walk(opsets, folder).graph(model.graph, ChainMap(inputs), inputs)


def _look_up(scope: Scope, name: str) -> Value:
    if name not in scope:
        raise ModelError(f"the model is damaged: nothing writes the tensor {printable(name)}")
    return scope[name]


def _with_axis(value: Value, axis: int, size: Size) -> Value:
    if value.shape is None:
        return Value(dtype=value.dtype)
    axis %= len(value.shape) + 1
    return Value(dtype=value.dtype, shape=(*value.shape[:axis], size, *value.shape[axis:]))


def _pattern(value: Value) -> list[int | None] | None:
    return None if value.shape is None else [n if isinstance(n, int) else None for n in value.shape]


class _Walk:
    def __init__(self, opsets: dict[str, int], folder: Path) -> None:
        self.opsets = opsets
        self.folder = folder

    def graph(self, proto: onnx.GraphProto, scope: Scope, fed: Container[str] = ()) -> Graph:
        weights = {t.name: self.stored(t.name, t) for t in proto.initializer if t.name not in fed}
        scope = scope.new_child(weights)
        for sparse in proto.sparse_initializer:
            name, dtype = sparse.values.name, sparse.values.data_type
            scope[name] = Value(printable(name), dtype, tuple(sparse.dims), Origin.CONSTANTS)
        declared = {info.name: info.type for info in (*proto.value_info, *proto.output)}
        nodes = []
        for item in in_order(proto):
            node = self.node(item, scope)
            for name, value in zip(item.output, node.outputs, strict=False):
                value.name, scope[name] = printable(name), value
                # Stored shapes are often stale, so they count only where inference has no answer.
                if value.shape is None and name in declared and not node.fault:
                    stored = from_type(declared[name], {})
                    value.dtype, value.shape = value.dtype or stored.dtype, stored.shape
            nodes.append(node)
        return Graph(proto, nodes, [_look_up(scope, output.name) for output in proto.output])

    def stored(self, name: str, tensor: onnx.TensorProto) -> Value:
        value = Value(printable(name), tensor.data_type, tuple(tensor.dims), Origin.CONSTANTS)
        if evaluate.is_small(value.shape) and value.dtype != onnx.TensorProto.STRING:
            try:
                value.data = numpy_helper.to_array(tensor, str(self.folder))
            except Exception as error:  # onnx raises five unrelated classes here
                # A model imports without its weights, but integers may be a node's amounts.
                if value.dtype == onnx.TensorProto.INT64:
                    raise ModelError(f"cannot read the tensor {value.name}: {error}") from error
        return value

    def node(self, proto: onnx.NodeProto, scope: Scope) -> Node:
        domain = "" if proto.domain in ("", "ai.onnx") else printable(proto.domain) + "."
        name = printable(proto.name or next(iter(proto.output), ""))
        try:
            attributes = {a.name: helper.get_attribute_value(a) for a in proto.attribute}
        except ValueError as error:
            raise ModelError(f"the model is damaged: node {name}: {error}") from error
        inputs = [_look_up(scope, item) if item else None for item in proto.input]
        node = Node(proto, name, domain + printable(proto.op_type), attributes, inputs)

        if not proto.output:
            raise ModelError(f"the model is damaged: node {name} has no output")

        bodies = subgraphs(proto)
        if node.op == "Constant" and isinstance(attributes.get("value"), onnx.TensorProto):
            node.outputs = [self.stored(name, attributes["value"])]
        elif not bodies:
            node.outputs = evaluate.outputs(node, self.opsets)
        elif node.op == "If" and len(bodies) == 2:
            self.branch(node, scope)
        elif node.op == "Loop" and "body" in bodies:
            self.loop(node, scope)
        elif node.op == "Scan" and "body" in bodies and self.opsets[""] >= 9:
            self.scan(node, scope)
        else:
            node.bodies = [self.body(body, scope, []) for body in bodies.values()]
        node.outputs += [Value() for _ in proto.output[len(node.outputs) :]]
        return node

    def body(self, proto: onnx.GraphProto, scope: Scope, given: list[Value | None]) -> Graph:
        """An input that is not given has the type that the subgraph declares."""
        inputs = {}
        for k, item in enumerate(proto.input):
            value = given[k] if k < len(given) else None
            if not value or value.shape is None:
                value = from_type(item.type, {}) if item.HasField("type") else value or Value()
            inputs[item.name] = replace(value, name=printable(item.name))
        return self.graph(proto, scope.new_child(inputs))

    def branch(self, node: Node, scope: Scope) -> None:
        then, other = node.bodies = [
            self.body(node.attributes[name], scope, []) for name in ("then_branch", "else_branch")
        ]
        condition = (node.input(0) or Value()).constant
        if condition is None:
            node.outputs = list(map(evaluate.either, then.outputs, other.outputs))
        else:
            then.runs, other.runs = bool(condition.all()), not condition.all()
            node.outputs = [replace(value) for value in (then if then.runs else other).outputs]

    def iterate(
        self, node: Node, scope: Scope, before: list[Value], state: list[Value], after: list[Value]
    ) -> list[Value]:
        """Walks a body until it keeps the shapes of its state. Returns its other outputs."""
        skipped = 1 if node.op == "Loop" else 0  # the condition
        state = [evaluate.either(value, value) for value in state]
        while True:
            body = self.body(node.attributes["body"], scope, [*before, *state, *after])
            wider = list(map(evaluate.either, state, body.outputs[skipped:]))
            if list(map(_pattern, wider)) == list(map(_pattern, state)):
                node.bodies, node.outputs = [body], wider
                return body.outputs[skipped + len(state) :]
            state = wider

    def loop(self, node: Node, scope: Scope) -> None:
        counters = [Value("", onnx.TensorProto.INT64, ()), Value("", onnx.TensorProto.BOOL, ())]
        state = [value or Value() for value in node.inputs[2:]]
        rows = self.iterate(node, scope, counters, state, [])
        most = (node.input(0) or Value()).constant
        trips = new_symbol() if most is None or node.input(1) else max(int(most.flat[0]), 0)
        node.outputs += [_with_axis(row, 0, trips) for row in rows]

    def scan(self, node: Node, scope: Scope) -> None:
        inputs = [value or Value() for value in node.inputs]
        count = node.attributes.get("num_scan_inputs", 1)
        trips: Size = new_symbol()
        slices = []
        axes = node.attributes.get("scan_input_axes", [0] * count)
        for value, axis in zip(inputs[-count:], axes, strict=False):
            shape = list(value.shape or ())
            known = -len(shape) <= axis < len(shape)
            trips = shape.pop(axis) if known else trips
            slices.append(Value(dtype=value.dtype, shape=tuple(shape) if known else None))
        rows = self.iterate(node, scope, [], inputs[:-count], slices)
        axes = node.attributes.get("scan_output_axes", [0] * len(rows))
        node.outputs += [_with_axis(row, a, trips) for row, a in zip(rows, axes, strict=False)]
