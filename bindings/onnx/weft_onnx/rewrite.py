"""Puts one custom node in place of each group that ONNX Runtime would run more slowly."""

from collections.abc import Iterable
from pathlib import Path

import onnx
from onnx import helper, numpy_helper
from onnx.external_data_helper import uses_external_data

from . import ModelError, chain, protos, source
from .engine import Engine, study
from .groups import Group, gather
from .infer import infer
from .ir import Graph, Node, Size, Value

DOMAIN, OPERATOR = "weft", "Chain"


def rewrite(model: onnx.ModelProto, folder: Path, pins: source.Pins, target: Path) -> list[str]:
    """Changes the model, and returns the report. Pins only give the sizes to time it at."""
    if (
        any(map(uses_external_data, model.graph.initializer))
        and target.resolve() != folder.resolve()
    ):
        raise ModelError("--rewrite: its weights are in other files, so write to its own folder")
    engine = study(model, folder, source.inputs(model.graph, pins, shared=False))
    inputs = source.inputs(model.graph, {}, shared=False) | source.defaults(model)
    top = infer(model, inputs, folder)
    symbols = _symbols(model.graph, inputs.values())

    lines = []
    replaced: list[Group] = []
    for group in _chains(top):
        if reason := _reason_to_leave(group, engine):
            lines.append(f"{_label(group)} -> left: {reason}")
        else:
            lines.append(f"{_label(group)} -> custom node weft_{len(replaced)}")
            replaced.append(group)
    _fold_sizes(top, replaced)
    for k, group in enumerate(replaced):
        _replace(group, f"weft_{k}", symbols)
    if replaced:
        protos.tidy(model.graph)
        model.opset_import.append(helper.make_opsetid(DOMAIN, 1))
    return [*lines, _summary(replaced, engine)]


def _chains(top: Graph) -> list[Group]:
    """A concat of tensors from outside its group fuses with nothing, so it is kept apart."""
    apart: set[Node] = set()
    for group in gather(top, chain.can_link, {}):
        moved: set[Value] = set()
        for move in group.moves:
            if moved.intersection(move.sources) or not (move.is_view or move.op == "concat"):
                moved.update(move.node.outputs)
            elif move.op == "concat":
                apart.add(move.node)
    return list(gather(top, lambda move: chain.can_link(move) and move.node not in apart, {}))


def _label(group: Group) -> str:
    first = next(move.node for move in group.moves if not move.is_view)
    more = f" and {len(group.moves) - 1} more" if len(group.moves) > 1 else ""
    return f"{first.op:13} {first.name}{more}"


def _reason_to_leave(group: Group, engine: Engine) -> str | None:
    # A name with a backslash may have been escaped, and then the model does not know it.
    ends = group.inputs + group.outputs
    if not chain.can_hold(group) or any(v.is_retyped or "\\" in v.name for v in ends):
        return "a custom node cannot take its tensors"
    if engine.nodes_for(group) is None:
        return "the engine merges it with its neighbours"
    first, *others = (move for move in group.moves if not move.is_view)
    if not others and first.op in ("concat", "split", "slice") and "step" not in first.keys:
        return "the engine copies its blocks as fast"
    return None


def _symbols(graph: onnx.GraphProto, values: Iterable[Value]) -> dict[Size, str]:
    """What a graph calls the open sizes of these tensors, where it stores their shapes."""
    stored = {item.name: item.type for item in (*graph.input, *graph.value_info, *graph.output)}
    return {
        size: dim.dim_param
        for value in values
        if value.name in stored
        for size, dim in zip(
            value.shape or (), stored[value.name].tensor_type.shape.dim, strict=False
        )
        if isinstance(dim.dim_param, str) and dim.dim_param.isidentifier()
    }


def _fold_sizes(top: Graph, replaced: list[Group]) -> None:
    """A node that asks for a fixed shape is no reader, so its tensor may be about to go."""
    made = {value for group in replaced for move in group.moves for value in move.node.outputs}
    for node, _ in top.walk():
        sizes = node.outputs[0].constant
        if node.op in ("Shape", "Size") and node.input(0) in made and sizes is not None:
            node.proto.op_type = "Constant"
            del node.proto.input[:], node.proto.attribute[:]
            node.proto.attribute.append(
                helper.make_attribute("value", numpy_helper.from_array(sizes))
            )


def _replace(group: Group, name: str, symbols: dict[Size, str]) -> None:
    """The nodes that made the group's outputs go now, and the rest once nothing reads them."""
    graph = group.graph.proto
    inputs, outputs = ([value.name for value in ends] for ends in (group.inputs, group.outputs))
    custom = helper.make_node(
        OPERATOR, inputs, outputs, name, domain=DOMAIN, chain=chain.write(group)
    )
    *_, last = (node for node in graph.node if set(outputs).intersection(node.output))
    last.CopyFrom(custom)
    protos.drop(graph.node, lambda node: set(outputs).intersection(node.output) and node != custom)

    # The engine cannot see through a custom node, and needs shapes for its later optimisations.
    symbols = symbols | _symbols(graph, group.inputs + group.outputs)
    protos.drop(graph.value_info, lambda item: item.name in outputs)
    declared = {item.name: item for item in graph.output}
    for value in group.outputs:
        shape = [n if isinstance(n, int) else symbols.get(n) for n in value.shape or ()]
        item = declared.get(value.name) or graph.value_info.add(name=value.name)
        item.type.CopyFrom(helper.make_tensor_type_proto(value.dtype, shape))


def _summary(replaced: list[Group], engine: Engine) -> str:
    counts = f"custom nodes {len(replaced)}, replaced {sum(len(g.moves) for g in replaced)}"
    sizes = " ".join(f"{name}={source.spell(shape)}" for name, shape in engine.shapes.items())
    if not engine.total:
        return f"{counts}; the model does not run on noise at {sizes}, so try --shape to time it"
    nodes = {name for group in replaced for name in engine.nodes_for(group) or ()}
    part = sum(engine.microseconds[name] for name in nodes)
    return (
        f"{counts}, which took {part / engine.total:.1%} of the model's time "
        f"({part / 1e3:.3f} of {engine.total / 1e3:.3f} ms, on one thread, at {sizes})"
    )
