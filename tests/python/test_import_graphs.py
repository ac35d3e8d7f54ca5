"""How nodes gather into entries, and how shapes reach them."""

from pathlib import Path
from typing import Any

import pytest
from importing import checked, imported
from onnx import TensorProto, helper
from onnx_models import graph, model, node, random_graph


def test_no_path_leaves_an_entry_and_comes_back(tmp_path: Path) -> None:
    nodes = [
        node("Transpose", "x", "a"),
        node("Relu", "a", "b"),
        node("Concat", "a b", "y", axis=0),
    ]
    result = checked(model(graph(nodes, {"x": [2, 3]}, "y")), tmp_path)
    assert list(result.entries) == ["permute_f32_2x3", "concat_f32_3x2"]


def test_two_entries_never_wait_for_each_other(tmp_path: Path) -> None:
    nodes = [
        node("Transpose", "x", "a"),
        node("Transpose", "x", "b"),
        node("Relu", "a", "c"),
        node("Relu", "b", "d"),
        node("Concat", "a d", "y", axis=0),
        node("Concat", "b c", "z", axis=1),
    ]
    result = checked(model(graph(nodes, {"x": [2, 3]}, "y z")), tmp_path)
    assert len(result.entries) == 3


def test_tensor_used_outside_is_an_output_but_its_alias_is_not(tmp_path: Path) -> None:
    nodes = [
        node("Transpose", "x", "a"),
        node("Relu", "a", "b"),
        node("Flatten", "a", "alias", axis=0),
        node("Tile", "a twice", "y"),
    ]
    result = checked(model(graph(nodes, {"x": [2, 3]}, "b alias y", {"twice": [2, 2]})), tmp_path)
    assert result.manifest.count("output {") == 2
    assert result.fate("alias") == "free: it moves nothing"


@pytest.mark.parametrize("seed", range(4))
def test_random_graph(seed: int, tmp_path: Path) -> None:
    assert "-> s" not in checked(random_graph(seed), tmp_path).report


def test_branches(tmp_path: Path) -> None:
    def choice(condition: str, output: str) -> Any:
        then = graph([node("Pad", "x pads", f"{output}_then")], {}, f"{output}_then")
        other = graph([node("Tile", "x repeats", f"{output}_else")], {}, f"{output}_else")
        return node("If", condition, output, then_branch=then, else_branch=other)

    nodes = [
        node("Cast", "flag", "unknown", to=TensorProto.BOOL),
        choice("unknown", "a"),
        node("Transpose", "a", "after_a"),
        node("Size", "x", "size"),
        node("Equal", "size six", "known"),
        choice("known", "b"),
        node("Transpose", "b", "after_b"),
    ]
    constants = {"pads": [0, 1, 0, 1], "repeats": [1, 2], "six": 6}
    body = graph(nodes, {"x": [2, 3], "flag": []}, "after_a after_b", constants)
    result = imported(model(body), tmp_path)
    assert result.fate("a_then") == result.fate("b_then") == "exact kernel pad_f32_2x3"
    assert result.fate("a_else") == "exact kernel tile_f32_2x3"
    assert result.fate("b_else") == "skipped: its branch never runs"
    assert result.fate("after_a") == "family kernel permute_f32_2xN"
    assert result.fate("after_b") == "exact kernel permute_f32_2x5"


def test_loop_state_that_grows_is_symbolic(tmp_path: Path) -> None:
    steps = [
        node("Pad", "growing pads", "grown"),
        node("Transpose", "steady", "row"),
        node("Relu", "steady", "kept"),
    ]
    inputs: dict[str, Any] = dict.fromkeys(["i", "go", "growing", "steady"])
    body = graph(steps, inputs, "go grown kept row", {"pads": [0, 0, 0, 1]})
    nodes = [node("Loop", "four - x x", "a b rows", body=body), node("Transpose", "rows", "y")]
    result = imported(model(graph(nodes, {"x": [2, 3]}, "y", {"four": 4})), tmp_path)
    assert set(result.entries) == {"pad_f32_2xN", "permute_f32_2x3", "permute_f32_4x3x2"}


def test_scan(tmp_path: Path) -> None:
    inputs: dict[str, Any] = {"item": None}
    body = graph([node("Transpose", "item", "row")], inputs, "row")
    axes = {"scan_input_axes": [1], "scan_output_axes": [-1]}
    nodes = [
        node("Scan", "x", "rows", body=body, num_scan_inputs=1, **axes),
        node("Transpose", "rows", "y"),
    ]
    result = imported(model(graph(nodes, {"x": [2, 7, 3]}, "y")), tmp_path)
    assert set(result.entries) == {"permute_f32_2x3", "permute_f32_3x2x7"}


def test_function_is_inlined(tmp_path: Path) -> None:
    source = model(graph([node("Turn", "x", "y", domain="local")], {"x": [2, 3]}, "y"))
    steps, opsets = [node("Transpose", "a", "b")], [helper.make_opsetid("", 19)]
    source.functions.append(helper.make_function("local", "Turn", ["a"], ["b"], steps, opsets))
    source.opset_import.append(helper.make_opsetid("local", 1))
    assert list(imported(source, tmp_path).entries) == ["permute_f32_2x3"]


def test_shapes_pass_through_operators_that_onnx_lacks(tmp_path: Path) -> None:
    nodes = [
        node("Gelu", "x", "a", domain="com.microsoft"),
        node("Transpose", "a", "after_contrib"),
        node("Mystery", "x", "b", domain="custom"),
        node("Transpose", "b", "after_declared"),
        node("Mystery", "x", "c", domain="custom"),
        node("Transpose", "c", "after_unknown"),
    ]
    body = graph(nodes, {"x": [2, 3]}, "after_contrib")
    body.value_info.append(helper.make_tensor_value_info("b", TensorProto.FLOAT, [4, 5]))
    result = imported(model(body), tmp_path)
    assert result.fate("after_contrib") == "exact kernel permute_f32_2x3"
    assert result.fate("after_declared") == "exact kernel permute_f32_4x5"
    assert result.fate("after_unknown") == "stock: the shape of its input is unknown"
    assert "the output of custom.Mystery c is unknown" in result.report


def test_symbols_cancel_in_a_reshape(tmp_path: Path) -> None:
    nodes = [
        node("Shape", "x", "batch", end=1),
        node("Concat", "batch rest", "shape", axis=0),
        node("Reshape", "x shape", "heads"),
        node("Transpose", "heads", "y", perm=[0, 2, 1]),
    ]
    source = model(graph(nodes, {"x": ["n", 12]}, "y", {"rest": [-1, 4]}))
    assert list(checked(source, tmp_path, x=(5, 12)).entries) == ["permute_f32_Nx3x4"]
