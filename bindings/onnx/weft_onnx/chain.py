"""Writes a group as the text that a custom node carries. docs/engines.md defines it."""

from collections.abc import Iterable
from typing import Any

from onnx import TensorProto

from .groups import Group
from .ir import Shape, Size
from .operators import Move, fill

MAX_ENDS = 64
INTEGERS = [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
TYPES = {
    getattr(TensorProto, n) for n in ("BOOL", "FLOAT", "FLOAT16", "BFLOAT16", "DOUBLE", *INTEGERS)
}
FIRST, LAST = -(2**63), 2**63 - 1


def can_link(move: Move) -> bool:
    """Whether one set of arguments serves for every size that the move can meet."""
    shapes = [value.shape for value in move.sources + move.node.outputs]
    known = [shape for shape in shapes if shape is not None]
    if len(known) < len(shapes) or max(len(move.sources), len(move.node.outputs)) > MAX_ENDS:
        return False
    return move.op != "reshape" or _sizes(known[-1]).count(-1) <= 1


def can_hold(group: Group) -> bool:
    return (
        all(map(can_link, group.moves))
        and max(len(group.inputs), len(group.outputs)) <= MAX_ENDS
        and group.inputs[0].dtype in TYPES
    )


def _sizes(shape: Iterable[Size] | None) -> list[int]:
    return [size if isinstance(size, int) else -1 for size in shape or ()]


def _slice(keys: dict[str, Any], shape: Shape) -> list[list[int]]:
    steps = keys.get("step", [1] * len(shape))

    def bounds(key: str, forward: int, backward: int) -> list[int]:
        given = keys.get(key, ["open"] * len(shape))
        ends = [forward if step > 0 else backward for step in steps]
        return [end if bound == "open" else bound for bound, end in zip(given, ends, strict=True)]

    return [bounds("start", 0, -1), bounds("stop", LAST, FIRST), steps]


def _link(move: Move) -> tuple[str, list[list[int]]]:
    """An operator's word, and the lists that follow its inputs."""
    keys: dict[str, Any] = move.keys
    match move.op:
        case "depth_to_space" | "space_to_depth":
            return f"{move.op}_{keys['mode']}", [[keys["block"]]]
        case "pad" if "mode" in keys:
            return f"pad_{keys['mode']}", [keys["before"], keys["after"]]
        case "pad":
            data = fill(move.node)
            bits = int(data.view(f"i{data.itemsize}")) if "value" in keys else 0
            return "pad_constant", [keys["before"], keys["after"], [bits]]
        case "slice":
            return move.op, _slice(keys, move.sources[0].shape or ())
        case "concat":
            return move.op, [[keys["axis"]]]
        case "split":
            return move.op, [[keys["axis"]], keys["sizes"]]
    (numbers,) = keys.values()
    return move.op, [_sizes(numbers)]


def _line(word: str, *lists: Iterable[int]) -> str:
    return f"{word} {' : '.join(' '.join(map(str, numbers)) for numbers in lists)}\n"


def write(group: Group) -> str:
    tensors = group.inputs + [value for move in group.moves for value in move.node.outputs]
    number = {value: k for k, value in enumerate(tensors)}
    lines = [_line("input", _sizes(value.shape)) for value in group.inputs]
    for move in group.moves:
        word, lists = _link(move)
        lines.append(_line(word, (number[value] for value in move.sources), *lists))
    return "".join(lines) + _line("output", (number[value] for value in group.outputs))
