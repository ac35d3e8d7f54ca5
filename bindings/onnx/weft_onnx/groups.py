"""Gathers connected moves of fixed size into groups, each of which can run as one call."""

from dataclasses import dataclass

from .ir import Graph, Node, Value
from .operators import Move

Readers = dict[Value, list[Node | None]]


@dataclass
class Group:
    moves: list[Move]
    inputs: list[Value]
    outputs: list[Value]


def group(graph: Graph, moves: list[Move]) -> list[Group]:
    """Every move that moves something is in one group. Views that help none are left out."""
    readers = graph.readers()
    joinable = {move.node: move for move in moves if move.is_fixed}
    while True:
        sets = [[joinable[node] for node in nodes] for nodes in _join(graph, joinable, readers)]
        idle = [move for members in sets for move in _idle_views(members, readers)]
        if not idle:
            break
        for move in idle:
            del joinable[move.node]
    sets += [[move] for move in moves if not move.is_fixed and not move.is_view]
    order = {move: k for k, move in enumerate(moves)}
    sets.sort(key=lambda members: order[members[0]])
    return [_with_ends(members, readers) for members in sets]


def _join(graph: Graph, joinable: dict[Node, Move], readers: Readers) -> list[list[Node]]:
    """Joins each move to those that feed it, unless a path would leave the set and come back."""
    position = {node: k for k, node in enumerate(graph.nodes)}
    maker = {value: node for node in joinable for value in node.outputs}
    # Only nodes already visited are here. No later one can lead back to them.
    set_of: dict[Node | None, tuple[Node, ...]] = {}

    def successors(nodes: tuple[Node, ...]) -> set[tuple[Node, ...]]:
        return {
            set_of[reader]
            for node in nodes
            for value in node.outputs
            for reader in readers.get(value, [])
            if reader in set_of
        } - {nodes}

    def has_detour(start: tuple[Node, ...], end: tuple[Node, ...]) -> bool:
        seen = frontier = successors(start) - {end}
        while frontier and end not in seen:
            frontier = {after for nodes in frontier for after in successors(nodes)} - seen
            seen = seen | frontier
        return end in seen

    for node in graph.nodes:
        set_of[node] = (node,)
        for value in joinable[node].sources if node in joinable else []:
            earlier, own = set_of[maker.get(value, node)], set_of[node]
            if earlier is not own and not has_detour(earlier, own):
                joined = tuple(sorted(earlier + own, key=position.__getitem__))
                set_of.update(dict.fromkeys(joined, joined))
    return [list(set_of[node]) for node in joinable if set_of[node][0] is node]


def _idle_views(members: list[Move], readers: Readers) -> list[Move]:
    """The views whose output the group would have to copy, where an engine would only alias it."""
    nodes = {move.node for move in members}
    maker = {value: move for move in members for value in move.node.outputs}

    def is_idle(view: Move) -> bool:
        inside = [reader in nodes for reader in readers.get(view.node.outputs[0], [None])]
        if all(inside):
            return False
        while (source := view.sources[0]) in maker:
            if len(readers[source]) > 1 and not any(inside):
                return True
            view = maker[source]
            if not view.is_view:
                return False
        return True

    return [move for move in members if move.is_view and is_idle(move)]


def _with_ends(members: list[Move], readers: Readers) -> Group:
    nodes = {move.node for move in members}
    made = dict.fromkeys(value for move in members for value in move.node.outputs)
    inputs = dict.fromkeys(value for move in members for value in move.sources if value not in made)
    outputs = [value for value in made if not nodes.issuperset(readers.get(value, [None]))]
    return Group(members, list(inputs), outputs)
