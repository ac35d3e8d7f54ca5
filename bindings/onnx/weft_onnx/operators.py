"""Says each ONNX operator that moves data in a manifest's words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from onnx import TensorProto, helper

from .ir import Array, Node, Origin, Shape, Value, is_fixed

Scalar = int | float | str
Keys = dict[str, Scalar | list[Scalar]]

MAX_RANK = 16
# A family is derived at stand-in sizes, and a slice that reaches further may leave nothing of them.
MAX_FAMILY_REACH = 64
# Exporters write the largest 32-bit or 64-bit integer for "to the end".
FAR = 2**31 - 1

DTYPES: dict[int, str] = {
    TensorProto.FLOAT: "f32",
    TensorProto.FLOAT16: "f16",
    TensorProto.BFLOAT16: "bf16",
    TensorProto.DOUBLE: "f64",
    TensorProto.INT8: "s8",
    TensorProto.UINT8: "u8",
    TensorProto.INT16: "s16",
    TensorProto.UINT16: "u16",
    TensorProto.INT32: "s32",
    TensorProto.UINT32: "u32",
    TensorProto.INT64: "s64",
    TensorProto.UINT64: "u64",
    TensorProto.BOOL: "bool",
    # Weft has no name for the rest, so they move as integers of their width.
    TensorProto.FLOAT8E4M3FN: "u8",
    TensorProto.FLOAT8E4M3FNUZ: "u8",
    TensorProto.FLOAT8E5M2: "u8",
    TensorProto.FLOAT8E5M2FNUZ: "u8",
    TensorProto.COMPLEX64: "s64",
}


class NoKernel(Exception):
    """Why a node gets no entry. `pinnable` says that fixed sizes might give it one."""

    def __init__(
        self, verdict: Literal["free", "stock", "skipped"], reason: str, pinnable: bool = False
    ) -> None:
        self.verdict, self.reason, self.pinnable = verdict, reason, pinnable


@dataclass(eq=False)
class Move:
    node: Node
    op: str
    keys: Keys
    is_view: bool = False  # it leaves every byte where it is

    @property
    def sources(self) -> list[Value]:
        return sources(self.node)

    @property
    def is_fixed(self) -> bool:
        return all(is_fixed(value.shape) for value in self.sources + self.node.outputs)


def sources(node: Node) -> list[Value]:
    """The inputs that a node moves, as opposed to those that say how."""
    return list(filter(None, node.inputs if node.op == "Concat" else node.inputs[:1]))


def needs_sizes() -> NoKernel:
    return NoKernel("stock", "its sizes arrive at run time", pinnable=True)


def _argument(node: Node, index: int, name: str) -> Array | None:
    """An argument that is an attribute in old opsets and an input in new ones."""
    value = node.input(index)
    if not value:
        return np.array(node.attributes[name]) if name in node.attributes else None
    if value.constant is None:
        reason = f"its input `{name}` arrives at run time"
        raise NoKernel("stock", reason, pinnable=value.origin == Origin.SIZES)
    return value.constant


def _integers(node: Node, index: int, name: str, default: Iterable[int] = ()) -> list[int]:
    data = _argument(node, index, name)
    return list(default) if data is None else [int(item) for item in data.flat]


def _word(node: Node, name: str, words: tuple[str, ...]) -> str:
    """An attribute that is one of `words`, the first by default."""
    word = str(node.attributes.get(name, words[0].encode()), "ascii", "replace").lower()
    if word not in words:
        raise NoKernel("skipped", f"its {name} is not one of {', '.join(words)}")
    return word


def _transpose(node: Node, shape: Shape) -> Move:
    perm = list(node.attributes.get("perm", reversed(range(len(shape)))))
    if sorted(perm) != list(range(len(shape))):
        raise NoKernel("skipped", "its perm does not name each axis once")
    moved = [axis for axis in perm if shape[axis] != 1]
    return Move(node, "permute", {"perm": perm}, moved == sorted(moved))


def _blocks(node: Node, shape: Shape) -> Move:
    block = node.attributes["blocksize"]
    op = "depth_to_space" if node.op == "DepthToSpace" else "space_to_depth"
    divided, divisor = (shape[1:2], block**2) if op == "depth_to_space" else (shape[2:], block)
    if any(isinstance(size, int) and size % divisor for size in divided):
        raise NoKernel("skipped", f"its sizes do not divide by its block of {block}")
    return Move(node, op, {"block": block, "mode": _word(node, "mode", ("dcr", "crd"))}, block == 1)


def _tile(node: Node, shape: Shape) -> Move:
    repeats = _integers(node, 1, "repeats")
    if len(repeats) != len(shape) or min(repeats, default=0) < 0:
        raise NoKernel("skipped", "it needs one repeat count of 0 or more for each axis")
    return Move(node, "tile", {"repeats": list(repeats)}, set(repeats) <= {1})


def fill(node: Node) -> Array:
    """A Pad's constant, in the type of its data."""
    data = _argument(node, 2, "value")
    dtype = helper.tensor_dtype_to_np_dtype(sources(node)[0].dtype)
    return np.zeros((), dtype) if data is None or not data.size else np.array(data.flat[0], dtype)


def _fill_number(node: Node) -> int | float:
    data, dtype = fill(node), DTYPES[sources(node)[0].dtype]
    if "f" in dtype:
        return float(data)
    number = int(data.view(f"{'i' if dtype[0] == 's' else 'u'}{data.itemsize}"))
    if number >= 2**63:
        raise NoKernel("stock", "its fill is too large for a manifest's integers")
    return number


def _pad(node: Node, shape: Shape) -> Move:
    amounts = _integers(node, 1, "pads")
    axes = _integers(node, 3, "axes", range(len(shape)))
    if len(amounts) != 2 * len(axes):
        raise NoKernel("skipped", f"it has {len(amounts)} amounts for {len(axes)} axes")
    before, after = [0] * len(shape), [0] * len(shape)
    for k, axis in enumerate(axes):
        before[axis], after[axis] = amounts[k], amounts[k + len(axes)]
    mode = _word(node, "mode", ("constant", "edge", "reflect", "wrap"))
    for size, low, high in zip(shape, before, after, strict=True):
        if isinstance(size, int) and size + low + high < 0:
            raise NoKernel("skipped", "it crops more than there is")
        folds = mode != "constant" and max(low, high) > 0
        if isinstance(size, int) and folds and size + min(low, 0) + min(high, 0) <= 0:
            raise NoKernel("skipped", f"it has nothing left to fold in mode {mode}")
    keys: Keys = {"before": list(before), "after": list(after)}
    if mode != "constant":
        keys["mode"] = mode
    elif max(amounts, default=0) > 0 and fill(node).tobytes().strip(b"\0"):
        keys["value"] = _fill_number(node)
    return Move(node, "pad", keys, not any(amounts))


def _center_crop_pad(node: Node, shape: Shape) -> Move:
    before: list[Scalar] = [0] * len(shape)
    after = before.copy()
    axes = node.attributes.get("axes", range(len(shape)))
    for axis, wanted in zip(axes, _integers(node, 1, "shape"), strict=True):
        size = shape[axis]
        if not isinstance(size, int):
            raise needs_sizes()
        # The odd element goes on, or comes off, the far end.
        low = (wanted - size) // 2 if wanted > size else -((size - wanted) // 2)
        before[axis], after[axis] = low, wanted - size - low
    return Move(node, "pad", {"before": before, "after": after}, not any(before + after))


def _bounds(size: int | str, start: int, stop: int, step: int) -> list[Scalar]:
    """One axis of an ONNX slice as Python would write it, with "open" for a natural end."""
    if isinstance(size, str):
        first = "open" if (start == 0 if step > 0 else start == -1 or start >= FAR) else start
        last = "open" if (stop >= FAR if step > 0 else stop <= -FAR) else stop
        if sum(abs(n) for n in (first, last, step) if isinstance(n, int)) > MAX_FAMILY_REACH:
            raise needs_sizes()
        if step < 0 and start < -1:  # on a short axis, ONNX and Python would differ as below
            raise needs_sizes()
        return [first, last, step]
    # Going backward from before the first element, ONNX starts on it and Python takes nothing.
    taken = range(size)[max(start, -size) : stop : step]
    if len(taken) <= 1:
        taken = range(taken[0], taken[0] + 1) if taken else range(0)
    natural = range(size)[:: taken.step]
    return [
        "open" if taken.start == natural.start else taken.start,
        "open" if taken.stop == natural.stop else taken.stop,
        taken.step,
    ]


def _slice(node: Node, shape: Shape) -> Move:
    starts, stops = _integers(node, 1, "starts"), _integers(node, 2, "ends")
    axes = _integers(node, 3, "axes", range(len(starts)))
    steps = _integers(node, 4, "steps", [1] * len(starts))
    whole: list[Scalar] = ["open", "open", 1]
    cuts = [whole] * len(shape)
    for axis, start, stop, step in zip(axes, starts, stops, steps, strict=True):
        cuts[axis] = _bounds(shape[axis], start, stop, step)
    keys: Keys = {
        key: [cut[k] for cut in cuts]
        for k, key in enumerate(("start", "stop", "step"))
        if any(cut[k] != whole[k] for cut in cuts)
    }
    return Move(node, "slice", keys) if keys else _reshape(node, shape)


def _reshape(node: Node, shape: Shape) -> Move:
    return Move(node, "reshape", {"out_shape": list(node.outputs[0].shape or ())}, True)


def _expand(node: Node, shape: Shape) -> Move:
    wanted = _integers(node, 1, "shape")
    if any(isinstance(a, str) and b != 1 for a, b in zip(shape[::-1], wanted[::-1], strict=False)):
        raise needs_sizes()
    padded = (1,) * (len(wanted) - len(shape)) + shape
    is_view = all(b in (1, a) for a, b in zip(padded[::-1], wanted[::-1], strict=False))
    return Move(node, "expand", {"out_shape": list(wanted)}, is_view)


def _concat(node: Node, shape: Shape) -> Move:
    if len(node.inputs) == 1:
        return _reshape(node, shape)
    return Move(node, "concat", {"axis": node.attributes.get("axis", 1) % len(shape)})


def _split(node: Node, shape: Shape) -> Move:
    if len(node.outputs) == 1:
        return _reshape(node, shape)
    _argument(node, 1, "split")
    axis = node.attributes.get("axis", 0) % len(shape)
    sizes: list[Scalar] = [value.shape[axis] if value.shape else "?" for value in node.outputs]
    if not all(isinstance(size, int) for size in sizes):
        raise needs_sizes()
    return Move(node, "split", {"axis": axis, "sizes": sizes})


VIEWS = ("Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze")
TRANSLATORS: dict[str, Callable[[Node, Shape], Move]] = {
    "CenterCropPad": _center_crop_pad,
    "Concat": _concat,
    "DepthToSpace": _blocks,
    "Expand": _expand,
    "Pad": _pad,
    "Slice": _slice,
    "SpaceToDepth": _blocks,
    "Split": _split,
    "Tile": _tile,
    "Transpose": _transpose,
} | dict.fromkeys(VIEWS, _reshape)


def translate(node: Node) -> Move:
    """The move that a node makes. Raises NoKernel if no entry can hold it."""
    if node.fault or not sources(node):
        raise NoKernel("skipped", node.fault or "it has no input")
    source, output = sources(node)[0], node.outputs[0]
    if output.origin == Origin.CONSTANTS:
        raise NoKernel("free", "its result is a constant")
    if output.origin == Origin.SIZES:
        raise NoKernel("free", "it only computes sizes")
    ranks = [len(value.shape) for value in (source, output) if value.shape is not None]
    obstacle = None
    if source.shape is None or not source.dtype:
        obstacle = NoKernel("stock", "the shape of its input is unknown", pinnable=True)
    elif source.dtype not in DTYPES:
        obstacle = NoKernel("skipped", "its elements are not 1, 2, 4 or 8 bytes wide")
    elif max(ranks) > MAX_RANK:
        obstacle = NoKernel("skipped", f"its rank is over {MAX_RANK}")
    if obstacle:
        raise NoKernel("free", "it moves nothing") if node.op in VIEWS else obstacle
    try:
        move = TRANSLATORS[node.op](node, source.shape or ())
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise NoKernel("skipped", f"its arguments do not fit its input: {error}") from error
    if all(0 in (value.shape or ()) for value in node.outputs):
        raise NoKernel("free", "its output is empty")
    return move
