"""What `--rewrite` replaces, leaves and refuses. test_engine_onnxruntime.py runs its output."""

import re
from pathlib import Path

import numpy as np
import onnx
from importing import command, custom_nodes, rewritten, stored
from onnx import helper
from onnx_models import graph, model, node

TURN = model(graph([node("Transpose", "x", "y")], {"x": ["n", 3]}, "y"))


def test_chain_becomes_one_node_with_open_sizes(tmp_path: Path) -> None:
    nodes = [
        node("Reshape", "x groups", "a"),
        node("Transpose", "a", "b", perm=[0, 2, 1, 3]),
        node("Reshape", "b channels", "c"),
        node("Relu", "c", "y"),
    ]
    constants = {"groups": [0, 2, 3, 5], "channels": [0, 6, 5]}
    source = model(graph(nodes, {"x": ["n", 6, 5]}, "y", constants))
    path, report = rewritten(source, tmp_path, "--shape=x=7x6x5")
    result = onnx.load(path).graph
    assert [item.op_type for item in result.node] == ["Chain", "Relu"]
    assert helper.get_node_attr_value(result.node[0], "chain").decode().splitlines() == [
        "input -1 6 5",
        "reshape 0 : -1 2 3 5",
        "permute 1 : 0 2 1 3",
        "reshape 2 : -1 6 5",
        "output 3",
    ]
    assert result.input == source.graph.input
    assert not result.initializer
    assert [helper.printable_value_info(item) for item in result.value_info] == ["%c[FLOAT, nx6x5]"]
    assert re.search(r"custom nodes 1, replaced 3, which took [\d.]+% .* at x=7x6x5\)", report)


def test_what_the_engine_does_as_well_is_left(tmp_path: Path) -> None:
    nodes = [
        node("Pad", "x pads", "padded"),
        node("Conv", "padded weights", "filtered"),
        node("Transpose", "x", "there", perm=[0, 2, 3, 1]),
        node("Relu", "there", "positive"),
        node("Transpose", "positive", "back", perm=[0, 3, 1, 2]),
        node("Sin", "x", "other"),
        node("Concat", "x other", "joined", axis=1),
        node("Transpose", "joined", "turned"),
    ]
    constants = {"pads": [0, 0, 1, 1] * 2, "weights": np.ones((2, 2, 3, 3), np.float32)}
    source = model(graph(nodes, {"x": [1, 2, 5, 6]}, "filtered back turned", constants))
    path, report = rewritten(source, tmp_path)
    assert dict(re.findall(r"(\w+) -> (.*)", report)) == {
        "padded": "left: the engine merges it with its neighbours",
        "there": "left: the engine merges it with its neighbours",
        "back": "left: the engine merges it with its neighbours",
        "joined": "left: the engine copies its blocks as fast",
        "turned": "custom node weft_0",
    }
    assert onnx.load(path).graph.node[:-1] == nodes[:-1]


def test_model_with_nothing_to_replace_is_unchanged(tmp_path: Path) -> None:
    source = model(graph([node("Transpose", "x", "y")], {"x": [2, 3]}, "y"))
    source.graph.node[0].input[0] = source.graph.input[0].name = "x\n"
    path, report = rewritten(source, tmp_path)
    assert "left: a custom node cannot take its tensors" in report
    assert onnx.load(path) == source


def test_stored_names_of_sizes_stay(tmp_path: Path) -> None:
    nodes = [node("Transpose", "x", "a"), node("Sin", "a", "y")]
    body = graph(nodes, {"x": [None, 3]}, "y")
    body.value_info.append(helper.make_tensor_value_info("a", onnx.TensorProto.FLOAT, [3, "rows"]))
    result = onnx.load(rewritten(model(body), tmp_path)[0]).graph
    assert (result.node[0].op_type, result.value_info) == ("Chain", body.value_info)


def test_model_that_does_not_run_on_noise_is_still_rewritten(tmp_path: Path) -> None:
    nodes = [node("Transpose", "x", "a"), node("Sin", "a", "b"), node("Reshape", "b shape", "y")]
    path, report = rewritten(model(graph(nodes, {"x": ["n", 3]}, "y", {"shape": [21]})), tmp_path)
    assert "does not run on noise at x=1x3, so try --shape" in report
    assert custom_nodes(path) == ["weft_0"]


def test_both_outputs_or_neither(tmp_path: Path) -> None:
    source, manifest, out = stored(TURN, tmp_path), tmp_path / "kernels.lua", tmp_path / "out.onnx"
    refusals = {
        (): "give -o MANIFEST, --rewrite OUT.onnx or both",
        ("-o", manifest, "--rewrite", source): "it is an input",
        ("-o", manifest, "--rewrite", tmp_path): "it is not a regular file",
        ("-o", manifest, "--rewrite", source / "out.onnx"): "model.onnx",
        ("-o", out, "--rewrite", f"{tmp_path}/./out.onnx"): "it is both outputs",
        ("-o", out, "--rewrite", out): "it is both outputs",
    }
    for arguments, message in refusals.items():
        assert message in command("import", source, *arguments, status=1)
        assert list(tmp_path.iterdir()) == [source]
    command("import", source, "-o", manifest, "--rewrite", out, warm=False)
    assert "permute_f32_Nx3" in manifest.read_text()
    assert custom_nodes(out) == ["weft_0"]


def test_model_that_the_engine_cannot_load(tmp_path: Path) -> None:
    source = stored(model(graph([node("Mystery", "x", "y")], {"x": [2]}, "y")), tmp_path)
    message = command("import", source, "--rewrite", tmp_path / "out.onnx", status=1)
    assert re.search("ONNX Runtime cannot load it: .*Mystery", message)


def test_external_weights_keep_it_in_their_folder(tmp_path: Path) -> None:
    nodes = [node("Transpose", "x", "a"), node("Pow", "a weights", "y")]
    body = graph(nodes, {"x": [20, 30]}, "y", {"weights": np.ones((30, 20), np.float32)})
    source = stored(model(body), tmp_path, save_as_external_data=True, location="weights.bin")
    message = command("import", source, "--rewrite", tmp_path / "away" / "out.onnx", status=1)
    assert "its weights are in other files, so write to its own folder" in message
    path, report = rewritten(source, tmp_path)
    assert "custom nodes 1, replaced 1, which took" in report
    assert onnx.numpy_helper.to_array(onnx.load(path).graph.initializer[0]).sum() == 600
