"""Turns groups into named entries, one for all that are equal, and writes the manifest."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from . import lua
from .groups import Group
from .ir import Node, Value
from .operators import DTYPES, Keys, Scalar
from .source import spell

Named = TypeVar("Named", Node, Value)
Item = tuple[str, Keys]

MAX_LABEL = 64
MAX_NAME = 80
GRAPH_ONLY = ("concat", "split")


@dataclass
class Entry:
    name: str
    groups: list[Group]  # the first lends its names to the manifest

    @property
    def labels(self) -> list[str]:
        """What the manifest calls each move of a group."""
        return list(_labels(move.node for move in self.groups[0].moves).values())


def _labels(things: Iterable[Named], anonymous: bool = False) -> dict[Named, str]:
    """Short, distinct names. A model's own may repeat, or run to hundreds of characters."""
    labels: dict[Named, str] = {}
    taken: set[str] = set()
    for k, thing in enumerate(things):
        label = "" if anonymous else thing.name
        label = label if len(label) <= MAX_LABEL else "..." + label[3 - MAX_LABEL :]
        while not label or label in taken:
            label += f"#{k}"
        labels[thing] = label
        taken.add(label)
    return labels


def _tensor(value: Value) -> Keys:
    shape: list[Scalar] = [size if isinstance(size, int) else "?" for size in value.shape or ()]
    return {"dtype": DTYPES[value.dtype], "shape": shape}


def _is_plain(group: Group) -> bool:
    return len(group.moves) == 1 and group.moves[0].op not in GRAPH_ONLY


def _items(group: Group, anonymous: bool = False) -> list[Item]:
    """The constructors that say a group. Anonymous ones are equal for groups that do the same."""
    nodes = _labels((move.node for move in group.moves), anonymous)
    if _is_plain(group):
        (move,) = group.moves
        return [(move.op, {"name": nodes[move.node]} | _tensor(group.inputs[0]) | move.keys)]
    made = [value for move in group.moves for value in move.node.outputs]
    tensors = _labels(group.inputs + made, anonymous)

    def names(values: list[Value]) -> Scalar | list[Scalar]:
        return tensors[values[0]] if len(values) == 1 else [tensors[value] for value in values]

    items: list[Item] = [("input", {"name": tensors[v]} | _tensor(v)) for v in group.inputs]
    for move in group.moves:
        wires: Keys = {"from": names(move.sources), "to": names(move.node.outputs)}
        items.append((move.op, {"name": nodes[move.node]} | wires | move.keys))
    return items + [("output", {"name": tensors[value]}) for value in group.outputs]


def _stem(group: Group) -> str:
    ops = dict.fromkeys(move.op for move in group.moves if not move.is_view)
    first = group.inputs[0]
    sizes = spell(first.shape or ()).replace("?", "N") or "scalar"
    return "_".join([*ops, DTYPES[first.dtype], sizes])[:MAX_NAME]


def entries(groups: list[Group]) -> list[Entry]:
    """A name says what an entry does and to what, so it survives changes elsewhere in the model."""
    equal: dict[str, list[Group]] = {}
    for group in groups:
        equal.setdefault(repr(_items(group, anonymous=True)), []).append(group)
    stems = Counter(_stem(same[0]) for same in equal.values())
    found = []
    for text, same in equal.items():
        name = _stem(same[0])
        if stems[name] > 1:
            name += "_" + hashlib.sha256(text.encode()).hexdigest()[:8]
        found.append(Entry(name, same))
    return found


def _lines(entry: Entry) -> list[str]:
    group, count = entry.groups[0], len(entry.groups)
    lines = [f"{lua.INDENT}-- The model does this in {count} places."] if count > 1 else []
    if _is_plain(group):
        ((op, keys),) = _items(group)
        return lines + lua.call(f"{entry.name} = {op}", keys, 1)
    body = [line for op, keys in _items(group) for line in lua.call(op, keys, 2)]
    return [*lines, f"{lua.INDENT}{entry.name} = graph {{", *body, f"{lua.INDENT}}},"]


def write(found: list[Entry]) -> str:
    body = "\n".join("\n".join(_lines(entry)) + "\n" for entry in found)
    return f"-- Written by `weft import`.\nreturn {{\n{body}}}\n"
