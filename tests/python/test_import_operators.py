"""Each form of each operator, held to ONNX Runtime."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest
from importing import check_entries, checked, command, every_tensor, imported
from onnx import TensorProto, helper
from onnx_models import END, FORMS, Forms, graph, model, node, quantised_pad, side_by_side


def test_fixed_sizes(tmp_path: Path) -> None:
    forms = [*FORMS, ("CenterCropPad", [[9, 3]], {"axes": [-2, 3]})]
    assert len(checked(side_by_side(forms, [2, 8, 4, 6]), tmp_path).entries) == len(forms)


def test_symbolic_sizes(tmp_path: Path) -> None:
    source = side_by_side(FORMS, ["n", 8, "h", "w"])
    result = imported(source, tmp_path)
    assert result.report.count("-> family kernel") == len(FORMS)
    for shape in ((1, 8, 70, 130), (67, 8, 38, 66)):
        check_entries(result, source, every_tensor(source, x=shape))
    assert ", 0 wrong" in command("check", result.path)


def test_amounts_as_attributes(tmp_path: Path) -> None:
    forms: Forms = [
        ("Pad", [], {"pads": [1, -1, 0, 2], "value": -2.5}),
        ("Slice", [], {"starts": [1], "ends": [1000], "axes": [1]}),
    ]
    assert len(checked(side_by_side(forms, [3, 5], opset=7), tmp_path).entries) == 2


def test_slices_clamp_as_in_onnx(tmp_path: Path) -> None:
    bounds = itertools.product([-9, -2, 0, 3, 9], [-END, -6, -1, 2, 9], [-2, -1, 1, 3])
    forms: Forms = [("Slice", [[start], [stop], [0], [step]], {}) for start, stop, step in bounds]
    source = side_by_side(forms, [5])
    result, tensors = checked(source, tmp_path), every_tensor(source)
    # Equal entries are checked once, so nodes that share one must agree.
    by_fate: dict[str, list[float]] = {
        "free: its output is empty": [],
        "free: it moves nothing": tensors["x"].tolist(),
    }
    for k in range(len(forms)):
        expected = tensors[f"y{k}"].tolist()
        assert by_fate.setdefault(result.fate(f"y{k}"), expected) == expected


@pytest.mark.parametrize(
    "fill",
    [np.float32("-inf"), np.float32("nan"), np.float32(-0.0), np.float16(0.1), np.int64(-END - 1)],
    ids=str,
)
def test_fill_keeps_its_bits(fill: Any, tmp_path: Path) -> None:
    dtype = helper.np_dtype_to_tensor_dtype(fill.dtype)
    body = graph([node("Pad", "x p v", "y")], {"x": [3]}, "y", {"p": [1, 2], "v": fill}, dtype)
    source = np.arange(3).astype(fill.dtype)
    expected = np.pad(source, (1, 2), constant_values=fill)
    check_entries(imported(model(body), tmp_path), model(body), {"x": source, "y": expected})


def test_amounts_computed_from_a_partly_known_shape(tmp_path: Path) -> None:
    nodes = [
        node("Shape", "x", "sizes"),
        node("Gather", "sizes one", "width"),
        node("Div", "width two", "half"),
        node("Unsqueeze", "half first", "halves"),
        node("Concat", "zeros halves", "pads", axis=0),
        node("Pad", "x pads", "y"),
        node("Concat", "ones halves", "repeats", axis=0),
        node("Tile", "x repeats", "z"),
    ]
    constants = {"one": 1, "two": 2, "first": [0], "zeros": [0, 0, 0], "ones": [1]}
    result = checked(model(graph(nodes, {"x": ["n", 6]}, "y z", constants)), tmp_path, x=(150, 6))
    assert list(result.entries) == ["pad_f32_Nx6", "tile_f32_Nx6"]


def test_split_and_concat(tmp_path: Path) -> None:
    nodes = [
        node("Split", "x", "a b c", axis=-1, num_outputs=3),
        node("Split", "x sizes", "none all", axis=1),
        node("Concat", "c none a weights a", "y", axis=-1),
    ]
    constants = {"sizes": [0, 8], "weights": np.ones((2, 1), np.float32)}
    result = checked(model(graph(nodes, {"x": [2, 8]}, "y b all", constants)), tmp_path)
    assert len(result.entries) == 1


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (quantised_pad(0.5, -128, 0.5, 0), "value = -128"),
        (quantised_pad(0.5, 3, 0.5, 2), "value = 7"),
        (quantised_pad([0.5, 2], [9, 9], [0.5, 2], 0), "value = 9"),
        (quantised_pad([0.5, 2], [1, 9], [0.5, 2], 0), 'dtype = "f32"'),
        (quantised_pad(0.5, 3, 0.25, 0), 'dtype = "f32"'),
    ],
    ids=["zero point", "other fill", "per channel", "fills differ", "scales differ"],
)
def test_pad_between_conversions(source: onnx.ModelProto, expected: str, tmp_path: Path) -> None:
    assert expected in checked(source, tmp_path).manifest


def test_reasons_for_no_kernel(tmp_path: Path) -> None:
    nodes = [
        node("Transpose", "weights", "folded"),
        node("Transpose", "x", "still", perm=[1, 0, 2]),
        node("Cast", "x", "words", to=TensorProto.STRING),
        node("Transpose", "words", "text"),
        node("Pad", "x three", "miscounted"),
        node("Tile", "x three", "empty"),
        node("Concat", "loose loose", "joined", axis=0),
        node("Slice", "loose late far - back", "backward"),
    ]
    constants = {"weights": np.ones((100, 100), np.float32), "three": [1, 0, 1]}
    constants |= {"late": [-3], "far": [-END], "back": [-1]}
    body = graph(nodes, {"x": [1, 2, 3], "loose": ["n"]}, "still", constants)
    result = imported(model(body), tmp_path)
    assert not result.entries
    assert result.fate("folded") == "free: its result is a constant"
    assert result.fate("still") == "free: it moves nothing"
    assert result.fate("text") == "skipped: its elements are not 1, 2, 4 or 8 bytes wide"
    assert result.fate("miscounted").startswith("skipped: ")
    assert result.fate("empty") == "free: its output is empty"
    assert result.fate("joined") == result.fate("backward") == "stock: its sizes arrive at run time"
