"""Runs the passes, and says what became of each node that moves data."""

from collections.abc import Iterator
from pathlib import Path

import onnx

from . import manifest, source
from .groups import gather
from .infer import infer
from .ir import Node, Value
from .operators import TRANSLATORS, NoKernel, needs_sizes


def import_model(
    model: onnx.ModelProto, folder: Path, pins: source.Pins, shared: bool
) -> dict[str, object]:
    """The manifest, the fate of each node and advice, as gen/weft/input/model.lua describes."""
    inputs = source.inputs(model.graph, pins, shared)
    top = infer(model, inputs, folder)

    refusals: dict[Node, NoKernel] = {}
    groups = []
    for found in gather(top, lambda move: move.is_fixed, refusals):
        if found.moves[0].is_fixed or found.moves[0].op not in manifest.GRAPH_ONLY:
            groups.append(found)
        else:
            refusals[found.moves[0].node] = needs_sizes()
    entries = manifest.entries(groups)
    placed = {
        move.node: {"entry": entry.name, "label": label}
        for entry in entries
        for same in entry.groups
        for move, label in zip(same.moves, entry.labels, strict=True)
    }

    def fate(node: Node, runs: bool) -> dict[str, str]:
        if node in placed:
            return placed[node]
        if node in refusals:
            return {"verdict": refusals[node].verdict, "reason": refusals[node].reason}
        if runs:
            return {"verdict": "free", "reason": "it moves nothing"}
        return {"verdict": "skipped", "reason": "its branch never runs"}

    nodes = list(top.walk())
    families = sum(not found.moves[0].is_fixed for found in groups)
    stock = sum(refusal.pinnable for refusal in refusals.values())
    return {
        "manifest": manifest.write(entries),
        "unused_pins": sorted(pins.keys() - {value.name for value in inputs.values()}),
        "nodes": [
            {"name": node.name, "op": node.op} | fate(node, runs)
            for node, runs in nodes
            if node.op in TRANSLATORS
        ],
        "advice": [
            *_on_blind_spots([node for node, runs in nodes if runs], stock),
            *_on_pins(source.unpinned(inputs), pins, families, stock),
        ],
    }


def _on_blind_spots(nodes: list[Node], stock: int) -> Iterator[str]:
    """Names the first node at which shapes are lost. Later ones usually follow from it."""
    faulty = next((node for node in nodes if node.fault), None)
    opaque = next((n for n in nodes if not (n.bodies or n.outputs[0].has_type)), None)
    if faulty:
        yield f"shape inference fails at {faulty.op} {faulty.name}: {faulty.fault}"
    elif opaque and stock:
        yield f"the output of {opaque.op} {opaque.name} is unknown; store it as value_info"


def _on_pins(loose: list[Value], pins: source.Pins, families: int, stock: int) -> Iterator[str]:
    # Whoever typed a "?" asked for family kernels.
    if loose and (stock or (families and any(value.name not in pins for value in loose))):
        yield (
            f"some sizes are not fixed (nodes on family kernels: {families}, on stock: {stock}); "
            f"for exact, fused kernels put a number for each ? in: "
            + " ".join(map(source.flag, loose))
        )
