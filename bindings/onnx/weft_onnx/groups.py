"""Gathers connected moves into groups, each of which can run as one call."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .ir import Graph, Node, Value
from .operators import TRANSLATORS, Move, NoKernel, sources, translate
from .quantised import skip_conversions

Readers = dict[Value, list[Node | None]]
Joins = Callable[[Move], bool]


@dataclass
class Group:
    graph: Graph
    moves: list[Move]
    inputs: list[Value]
    outputs: list[Value]


def gather(graph: Graph, joins: Joins, refusals: dict[Node, NoKernel]) -> Iterator[Group]:
    """The groups of a graph and its subgraphs. Nodes that can be in none go to `refusals`."""
    skip_conversions(graph)
    readers = graph.readers()

    def is_argument(value: Value) -> bool:
        return all(
            reader and reader.op in TRANSLATORS and value not in sources(reader)
            for reader in readers.get(value, [None])
        )

    moves = []
    for node in graph.nodes:
        if node.op in TRANSLATORS and all(map(is_argument, node.outputs)):
            refusals[node] = NoKernel("free", "it only computes sizes")
        elif node.op in TRANSLATORS:
            try:
                moves.append(translate(node))
            except NoKernel as refusal:
                refusals[node] = refusal
    yield from _group(graph, moves, joins, readers)
    for node in graph.nodes:
        for body in node.bodies:
            if body.runs:
                yield from gather(body, joins, refusals)


def _group(graph: Graph, moves: list[Move], joins: Joins, readers: Readers) -> list[Group]:
    """Every move that moves something is in one group. Views that help none are left out."""
    joinable = {move.node: move for move in moves if joins(move)}
    while True:
        sets = [[joinable[node] for node in nodes] for nodes in _join(graph, joinable, readers)]
        idle = [move for members in sets for move in _idle_views(members, readers)]
        if not idle:
            break
        for move in idle:
            del joinable[move.node]
    sets += [[move] for move in moves if not joins(move) and not move.is_view]
    order = {move: k for k, move in enumerate(moves)}
    sets.sort(key=lambda members: order[members[0]])
    return [_with_ends(graph, members, readers) for members in sets]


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


def _with_ends(graph: Graph, members: list[Move], readers: Readers) -> Group:
    nodes = {move.node for move in members}
    made = dict.fromkeys(value for move in members for value in move.node.outputs)
    inputs = dict.fromkeys(value for move in members for value in move.sources if value not in made)
    outputs = [value for value in made if not nodes.issuperset(readers.get(value, [None]))]
    return Group(graph, members, list(inputs), outputs)
