"""Unchanged models in OpenCV, held to the same engine without Weft, by tests/engines."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from adapters import SHAPES, bad_libraries, kernels_in, library_for, needs_adapters, public_model
from harness import run
from onnx import TensorProto, helper
from onnx_models import Forms, graph, model, needs_models, node, side_by_side

pytestmark = needs_adapters

FORMS: Forms = [
    ("Transpose", [], {}),
    ("Transpose", [], {"perm": [0, 2, 3, 1]}),
    ("DepthToSpace", [], {"blocksize": 2}),
    ("DepthToSpace", [], {"blocksize": 2, "mode": "CRD"}),
    ("SpaceToDepth", [], {"blocksize": 2}),
    ("Tile", [[2, 1, 3, 1]], {}),
    ("Pad", [[0, 0, -1, 2, 0, 1, 2, -3]], {}),
    ("Pad", [[1, 2, 3, 0], None, [-1, 1]], {"mode": "reflect"}),
    ("Pad", [[0, 0, 0, 1, 0, 0, 2, 3]], {"mode": "wrap"}),
    ("Pad", [[0, 0, 2, 0, 0, 0, 9, 0]], {"mode": "edge"}),
]


def saved(source: onnx.ModelProto, folder: Path) -> Path:
    """OpenCV wants a name for each node and a type for each output."""
    for item in source.graph.node:
        item.name = item.output[0]
    onnx.save(onnx.shape_inference.infer_shapes(source), folder / "model.onnx")
    return folder / "model.onnx"


def compare(path: Path, *runs: str, libraries: object = "") -> dict[str, set[str]]:
    """Checks every bit of every output, and that OpenCV fused alike. Gives the kernels' tiers."""
    log = run("opencv_runner", "check", path, libraries, *runs)
    verdicts = re.findall(r"^output (\w+)", log, re.MULTILINE)
    assert verdicts == ["same"] * len(runs) * len(onnx.load(path).graph.output)
    plain, weft = (re.findall(rf"{side} layer (.*)", log) for side in ("plain", "weft"))
    assert plain == weft
    return kernels_in(log)


def refusal(path: Path, libraries: object, shapes: str) -> str:
    return str(run("opencv_runner", "check", path, libraries, shapes, status=1))


@needs_models
@pytest.mark.parametrize("name", SHAPES)
def test_model_runs_on_its_own_kernels(name: str, tmp_path: Path) -> None:
    path = public_model(name, tmp_path)
    moves = [
        n.name for n in onnx.load(path).graph.node if n.op_type in ("Transpose", "DepthToSpace")
    ]
    tiers = compare(path, "x".join(map(str, SHAPES[name])), libraries=library_for(path, tmp_path))
    assert moves
    assert tiers == {move: {"exact"} for move in moves}


@pytest.mark.parametrize("dtype", ["float32", "uint8", "int64"])
def test_every_layer(dtype: str, tmp_path: Path) -> None:
    forms = [*FORMS, ("Pad", [[0, 1, 0, 2] * 2, np.array(100, dtype)], {})]
    source = side_by_side(forms, [2, 8, 150, 230])
    source.graph.input[0].type.tensor_type.elem_type = helper.np_dtype_to_tensor_dtype(
        np.dtype(dtype)
    )
    tiers = compare(saved(source, tmp_path), "2x8x150x230")
    assert tiers == {f"y{k}": {"stock"} for k in range(len(forms))}


def test_sizes_change_between_runs(tmp_path: Path) -> None:
    path = saved(side_by_side(FORMS, ["n", 8, "h", "w"]), tmp_path)
    assert len(compare(path, "1x8x6x10", "3x8x38x66", "1x8x6x10")) == len(FORMS)


def test_amounts_as_attributes(tmp_path: Path) -> None:
    forms: Forms = [("Pad", [], {"pads": [1, -1, 0, 2], "value": -2.5})]
    assert compare(saved(side_by_side(forms, [3, 5], opset=7), tmp_path), "3x5")


def with_amounts(op: str, count: int, folder: Path, **attributes: str) -> Path:
    body = graph([node(op, "x amounts", "y", **attributes)], {"x": [3, 5]}, "y")
    body.input.append(helper.make_tensor_value_info("amounts", TensorProto.INT64, [count]))
    return saved(model(body), folder)


def test_amounts_change_between_runs(tmp_path: Path) -> None:
    assert compare(with_amounts("Pad", 4, tmp_path), "3x5,=1:0:0:2", "3x5,=0:2:1:0", "3x5,=0:0:4:4")
    assert compare(with_amounts("Tile", 2, tmp_path), "3x5,=2:3", "3x5,=3:2")


def test_opencv_keeps_a_pad_that_crops_and_folds(tmp_path: Path) -> None:
    assert not compare(with_amounts("Pad", 4, tmp_path, mode="wrap"), "3x5,=0:-1:0:2")


def test_opencv_still_fuses_transposes(tmp_path: Path) -> None:
    nodes = [
        node("Transpose", "x", "a", perm=[1, 0, 2]),
        node("Transpose", "a", "b", perm=[0, 2, 1]),
        node("Sin", "b", "c"),
        node("Transpose", "c", "d", perm=[0, 2, 1]),
        node("MatMul", "c d", "y"),
    ]
    assert len(compare(saved(model(graph(nodes, {"x": [3, 4, 5]}, "y")), tmp_path), "3x4x5")) < 3


def test_problem_that_does_not_fit_is_an_exception(tmp_path: Path) -> None:
    blocks = side_by_side([("DepthToSpace", [], {"blocksize": 2})], [1, "c", 2, 2])
    assert "cv::Exception" in refusal(saved(blocks, tmp_path), "", "1x6x2x2")
    for op, amounts, message in (
        ("Pad", [0, -9, 0, 0], "pad: the amounts leave axis 1 a negative extent"),
        ("Pad", [1, 1, 1], "it needs two amounts for each of its axes"),
        ("Tile", [1, -1], "tile: repeats is negative on axis 1"),
        ("Tile", [1] * 20, "tile: repeats has 20 numbers for 2 axes"),
        ("Tile", [1, 2**30], "its output is too large for a Mat"),
    ):
        path, given = with_amounts(op, len(amounts), tmp_path), ":".join(map(str, amounts))
        assert f"Weft: layer y: {message}" in refusal(path, "", f"3x5,={given}")


def test_bad_libraries(tmp_path: Path) -> None:
    path = saved(side_by_side(FORMS[:1], [2, 3]), tmp_path)
    for library, message in bad_libraries(tmp_path).items():
        assert re.search(f"cv::Exception: .*Weft: {message}", refusal(path, library, "2x3"))
