"""Lets moves between DequantizeLinear and a matching QuantizeLinear work on the stored integers."""

from dataclasses import dataclass

import numpy as np
from onnx import TensorProto, helper

from .ir import Array, Graph, Node, Origin, Value
from .operators import TRANSLATORS, NoKernel, fill, sources, translate

INTEGERS = (TensorProto.INT8, TensorProto.UINT8, TensorProto.INT16, TensorProto.UINT16)


@dataclass(frozen=True)
class Quantisation:
    dtype: int
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int | None  # None if one scale serves the whole tensor

    def store(self, real: Array) -> Array | None:
        """A real number as it is stored, if that is the same in every channel."""
        dtype = helper.tensor_dtype_to_np_dtype(self.dtype)
        limits = np.iinfo(dtype)
        stored = np.rint(real / np.array(self.scales, real.dtype)) + np.array(self.zero_points)
        stored = np.clip(stored, limits.min, limits.max)
        return np.array(stored[0], dtype) if (stored == stored[0]).all() else None


def _quantisation(node: Node | None, op: str) -> Quantisation | None:
    if not node or node.op != op or node.fault or node.attributes.get("block_size"):
        return None
    stored = node.outputs[0] if op == "QuantizeLinear" else node.input(0)
    scales, zero = (node.input(1) or Value()).constant, node.input(2)
    zero_points = zero.constant if zero else np.zeros(np.shape(scales) if scales is not None else 0)
    if not stored or stored.dtype not in INTEGERS or scales is None or zero_points is None:
        return None
    axis = node.attributes.get("axis", 1) % len(stored.shape or [1]) if scales.size > 1 else None
    return Quantisation(
        stored.dtype, tuple(map(float, scales.flat)), tuple(map(int, zero_points.flat)), axis
    )


def _regions(graph: Graph) -> list[list[Node]]:
    """The sets of moves that hand tensors straight to each other."""
    region_of: dict[Value, list[Node]] = {}
    for node in graph.nodes:
        if node.op in TRANSLATORS and not node.fault:
            joined = {id(region_of[v]): region_of[v] for v in sources(node) if v in region_of}
            region = [member for earlier in joined.values() for member in earlier] + [node]
            region_of.update((value, region) for member in region for value in member.outputs)
    return list({id(region): region for region in region_of.values()}.values())


def _stored_fills(region: list[Node], quantisation: Quantisation) -> dict[Node, Array] | None:
    """Each Pad's fill as it is stored, or None if the region must work on real numbers."""
    fills = {}
    for node in region:
        # CenterCropPad can only write zeros, and other moves may shift a per-channel axis.
        if node.op == "CenterCropPad" or (quantisation.axis is not None and node.op != "Pad"):
            return None
        if node.op == "Pad":
            try:
                translate(node)
                stored = quantisation.store(fill(node))
            except NoKernel:
                return None
            if stored is None:
                return None
            fills[node] = stored
    return fills


def skip_conversions(graph: Graph) -> None:
    """Rewires each region whose every way in and out converts by the same quantisation."""
    readers = graph.readers()
    maker = {value: node for node in graph.nodes for value in node.outputs}
    bypassed: set[Node | None] = set()
    for region in _regions(graph):
        made = [value for node in region for value in node.outputs]
        ways_in = {v: maker.get(v) for node in region for v in sources(node) if v not in made}
        ways_out = [(v, r) for v in made for r in readers.get(v, []) if r not in region]
        found = {_quantisation(node, "DequantizeLinear") for node in ways_in.values()}
        found |= {_quantisation(node, "QuantizeLinear") for _, node in ways_out}
        quantisation = found.pop() if len(found) == 1 else None
        if not quantisation or not ways_out or len(dict(ways_out)) < len(ways_out):
            continue
        fills = _stored_fills(region, quantisation)
        if fills is None:
            continue

        stored = {value: sources(node)[0] for value, node in ways_in.items() if node}
        stored |= {value: node.outputs[0] for value, node in ways_out if node}
        for value in made:
            value.dtype, value.is_retyped = quantisation.dtype, True
        for node in region:
            node.inputs = [value and stored.get(value, value) for value in node.inputs]
            node.outputs = [stored.get(value, value) for value in node.outputs]
        for node, data in fills.items():
            constant = Value("", quantisation.dtype, (), Origin.CONSTANTS, data)
            node.inputs = [node.input(0), node.input(1), constant, node.input(3)]
        bypassed.update(node for _, node in ways_out)
        bypassed.update(n for v, n in ways_in.items() if all(r in region for r in readers[v]))
    graph.nodes = [node for node in graph.nodes if node not in bypassed]
