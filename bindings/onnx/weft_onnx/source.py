"""Reads a model file, and pins the sizes of its inputs."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import onnx
import onnx.inliner

from . import ModelError
from .ir import Shape, Size, Value, from_type, is_fixed, new_symbol, printable

Pins = dict[str, tuple[int | None, ...]]


def load(path: Path) -> onnx.ModelProto:
    """The model with its functions inlined. Weights in other files stay there."""
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
        if model.functions:
            model = onnx.inliner.inline_local_functions(model)
    except OSError as error:
        raise ModelError(f"cannot read it: {error.strerror}") from error
    except Exception as error:  # protobuf and onnx share no narrower class
        raise ModelError(f"this is not an ONNX model, or it is damaged: {error}") from error
    if not model.HasField("graph") or not model.opset_import:
        raise ModelError("this is not an ONNX model, or it is damaged: it has no graph or no opset")
    return model


def spell(shape: Shape) -> str:
    return "x".join(str(size) if isinstance(size, int) else "?" for size in shape)


def flag(value: Value) -> str:
    """The option that pins an input, quoted for a shell."""
    sizes = "SIZES" if value.shape is None else spell(value.shape)
    return "--shape " + shlex.quote(f"{value.name}={sizes}")


def parse_pins(arguments: list[str]) -> Pins:
    pins: Pins = {}
    for argument in arguments:
        name, _, text = printable(argument).rpartition("=")
        sizes = text.split("x") if text else []
        if not name or not all(re.fullmatch(r"\?|[0-9]{1,18}", size) for size in sizes):
            raise ModelError(
                f"--shape {printable(argument)}: write NAME=SIZES, such as images=1x3x?x640"
            )
        if name in pins:
            raise ModelError(f"--shape {name}: this input is pinned twice")
        pins[name] = tuple(None if size == "?" else int(size) for size in sizes)
    return pins


def pinned(value: Value, pin: tuple[int | None, ...]) -> Shape:
    shape = tuple(new_symbol() for _ in pin) if value.shape is None else value.shape
    where = f"--shape {value.name}: the model's input is {spell(shape) or 'a scalar'}"
    if len(pin) != len(shape):
        raise ModelError(f"{where}, which has rank {len(shape)}, not {len(pin)}")
    for axis, (size, wanted) in enumerate(zip(shape, pin, strict=True)):
        if isinstance(size, int) and wanted not in (None, size):
            raise ModelError(f"{where}, so axis {axis} is fixed at {size} and cannot be {wanted}")
    return tuple(old if new is None else new for old, new in zip(shape, pin, strict=True))


def inputs(graph: onnx.GraphProto, pins: Pins, shared: bool) -> dict[str, Value]:
    """The inputs that are not weights. A pinned symbol holds for inputs with no pin."""
    weights = {tensor.name for tensor in graph.initializer}
    symbols: dict[str, Size] = {}
    values = {i.name: from_type(i.type, symbols) for i in graph.input if i.name not in weights}
    for name, value in values.items():
        value.name = printable(name)
    names = [value.name for value in values.values()]
    for name in pins:
        if name not in names and not shared:
            raise ModelError(f"--shape {name}: no such input; the inputs are {', '.join(names)}")

    bound: dict[Size, Size] = {}
    for value in values.values():
        if value.name in pins:
            shape = pinned(value, pins[value.name])
            bound.update(zip(value.shape or (), shape, strict=False))
            value.shape = shape
    for value in values.values():
        if value.name not in pins and value.shape:
            value.shape = tuple(bound.get(size, size) for size in value.shape)
    return values


def defaults(model: onnx.ModelProto) -> dict[str, Value]:
    """The inputs whose initializer a run may override. Until IR version 4, none could be."""
    weights = {tensor.name for tensor in model.graph.initializer if model.ir_version >= 4}
    return {
        item.name: replace(from_type(item.type, {}), name=printable(item.name))
        for item in model.graph.input
        if item.name in weights
    }


def unpinned(values: dict[str, Value]) -> list[Value]:
    return [value for value in values.values() if not is_fixed(value.shape) and not value.container]
