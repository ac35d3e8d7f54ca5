"""Walks, sorts and prunes ONNX's own graphs."""

from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

import onnx

from . import ModelError


def subgraphs(node: onnx.NodeProto) -> dict[str, onnx.GraphProto]:
    return {attribute.name: attribute.g for attribute in node.attribute if attribute.HasField("g")}


def _outer_names(node: onnx.NodeProto) -> Iterator[str]:
    yield from filter(None, node.input)
    for body in subgraphs(node).values():
        own = {item.name for item in body.input} | {item.name for item in body.initializer}
        own.update(name for inner in body.node for name in inner.output)
        used = [name for inner in body.node for name in _outer_names(inner)]
        yield from (name for name in used + [o.name for o in body.output] if name not in own)


def in_order(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """ONNX asks for sorted nodes, but ONNX Runtime does not, so some exporters do not sort."""
    maker = {name: k for k, node in enumerate(graph.node) for name in node.output}
    needs = {
        k: [maker[name] for name in _outer_names(node) if name in maker]
        for k, node in enumerate(graph.node)
    }
    if all(earlier < k for k in needs for earlier in needs[k]):
        return list(graph.node)
    try:
        return [graph.node[k] for k in TopologicalSorter(needs).static_order()]
    except CycleError as error:
        raise ModelError("the model is damaged: its nodes form a cycle") from error


def all_nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        yield node
        for body in subgraphs(node).values():
            yield from all_nodes(body)


def drop(items: Any, unwanted: Callable[[Any], object]) -> None:
    """Deletes from a repeated field."""
    for k in reversed(range(len(items))):
        if unwanted(items[k]):
            del items[k]


def tidy(graph: onnx.GraphProto) -> None:
    """Sorts the nodes, and drops all that no output needs."""
    for node in graph.node:
        for body in subgraphs(node).values():
            tidy(body)
    needed, kept = {output.name for output in graph.output}, []
    for node in reversed(in_order(graph)):
        if needed.intersection(node.output):
            needed.update(_outer_names(node))
            kept.append(node)
    del graph.node[:]
    graph.node.extend(reversed(kept))
    unused = {tensor.name for tensor in graph.initializer} - needed
    drop(graph.initializer, lambda tensor: tensor.name in unused)
    drop(graph.input, lambda item: item.name in unused)
    drop(graph.value_info, lambda item: item.name not in needed)
