"""Small ONNX models, and where the public ones are."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import pytest
from harness import ROOT
from onnx import TensorProto, helper, numpy_helper

Sizes = Sequence[int | str | None]
Forms = list[tuple[str, list[Any], dict[str, Any]]]

END = 2**63 - 1

MODELS = ROOT.parent / "shared" / "models"
needs_models = pytest.mark.skipif(not MODELS.is_dir(), reason=f"{MODELS} is absent")


def node(op: str, inputs: str, outputs: str, **attributes: Any) -> onnx.NodeProto:
    """Names are separated by spaces, and - leaves an input out."""
    names = ["" if name == "-" else name for name in inputs.split()]
    return helper.make_node(op, names, outputs.split(), **attributes)


def graph(
    nodes: Sequence[onnx.NodeProto],
    inputs: Mapping[str, Sizes],
    outputs: str,
    constants: Mapping[str, Any] | None = None,
    dtype: int = TensorProto.FLOAT,
) -> onnx.GraphProto:
    return helper.make_graph(
        nodes,
        "graph",
        [helper.make_tensor_value_info(name, dtype, shape) for name, shape in inputs.items()],
        [onnx.ValueInfoProto(name=name) for name in outputs.split()],
        [numpy_helper.from_array(np.array(v), name) for name, v in (constants or {}).items()],
    )


def model(body: onnx.GraphProto, opset: int = 19) -> onnx.ModelProto:
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(body, opset_imports=opsets, ir_version=9)


def side_by_side(forms: Forms, shape: list[int | str], opset: int = 19) -> onnx.ModelProto:
    """A form is an operator, its constant inputs and its attributes. Each reads x and writes yk."""
    nodes = []
    constants: dict[str, Any] = {}
    for k, (op, arguments, attributes) in enumerate(forms):
        given = {f"a{k}_{j}": value for j, value in enumerate(arguments)}
        names = [name if value is not None else "-" for name, value in given.items()]
        nodes.append(node(op, " ".join(["x", *names]), f"y{k}", **attributes))
        constants |= {name: value for name, value in given.items() if value is not None}
    outputs = " ".join(item.output[0] for item in nodes)
    return model(graph(nodes, {"x": shape}, outputs, constants), opset)


FORMS: Forms = [
    ("Transpose", [], {}),
    ("DepthToSpace", [], {"blocksize": 2}),
    ("DepthToSpace", [], {"blocksize": 2, "mode": "CRD"}),
    ("SpaceToDepth", [], {"blocksize": 2}),
    ("Tile", [[2, 1, 3, 1]], {}),
    ("Pad", [[0, 0, -1, 2, 0, 1, 2, -3], np.float32(1.5)], {}),
    ("Pad", [[1, 2, 3, 0], None, [-1, 1]], {"mode": "reflect"}),
    ("Pad", [[-1, 1], None, [3]], {"mode": "wrap"}),
    ("Pad", [[2, 9], None, [2]], {"mode": "edge"}),
    ("Slice", [[1, -1], [END, -END], [2, 3], [2, -1]], {}),
    ("Expand", [[3, 1, 1, 1, 1]], {}),
]


def quantised_pad(scale: Any, zero: Any, out_scale: Any, fill: float) -> onnx.ModelProto:
    nodes = [
        node("DequantizeLinear", "x scale zero", "real"),
        node("Pad", "real pads fill", "wide"),
        node("Pad", "wide pads", "wider", mode="edge"),
        node("QuantizeLinear", "wider out_scale zero", "y"),
    ]
    constants = {
        "scale": np.float32(scale),
        "out_scale": np.float32(out_scale),
        "zero": np.int8(zero),
        "pads": [1, 0, 1, 0],
        "fill": np.float32(fill),
    }
    return model(graph(nodes, {"x": [3, 2]}, "y", constants, TensorProto.INT8))


def random_graph(seed: int) -> onnx.ModelProto:
    rng = random.Random(seed)
    names, nodes = ["x"], []
    for k in range(14):
        a, b, made = rng.choice(names[-4:]), rng.choice(names), f"t{k}"
        nodes += rng.choice(
            [
                [node("Relu", a, made)],
                [node("Identity", a, made)],
                [node("Transpose", a, made, perm=rng.sample(range(3), 3))],
                [node("Pad", f"{a} shift", made, mode=rng.choice(["constant", "edge", "wrap"]))],
                [node("Flatten", a, f"u{k}"), node("Reshape", f"u{k} cube", made)],
                [
                    node("Concat", f"{a} {b}", f"u{k}", axis=1),
                    node("Slice", f"u{k} one eight one two", made),
                ],
            ]
        )
        names.append(made)
    constants = {"shift": [0, 1, 0, 0, -1, 0], "cube": [4, 4, 4]}
    constants |= {"one": [1], "two": [2], "eight": [8]}
    rng.shuffle(nodes)
    return model(graph(nodes, {"x": [4, 4, 4]}, "t6 t13", constants))
