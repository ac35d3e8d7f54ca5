"""Pins, damaged files, odd names and a missing Python."""

import os
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from harness import explained
from importing import command, imported
from onnx_models import graph, model, node

PAIR = model(
    graph(
        [node("Transpose", "x", "a"), node("Transpose", "y", "b")],
        {"x": ["n", 3], "y": ["n", "m"]},
        "a b",
    )
)


def refusal(content: bytes, folder: Path, *arguments: str, **how: bool) -> str:
    path, output = folder / "model.onnx", folder / "kernels.lua"
    path.write_bytes(content)
    output.write_text("earlier")
    message = command("import", path, "-o", output, *arguments, status=1, **how)
    assert output.read_text() == "earlier"
    return message


def test_pin_reaches_other_inputs_and_advice_names_the_rest(tmp_path: Path) -> None:
    result = imported(PAIR, tmp_path, "x=5x3")
    assert list(result.entries) == ["permute_f32_5x3", "permute_f32_5xN"]
    assert "--shape 'y=5x?'" in result.report
    assert "--shape" not in imported(PAIR, tmp_path, "x=5x3", "y=?x?").report


@pytest.mark.parametrize(
    ("pins", "message"),
    [
        (["z=1x3"], "no such input; the inputs are x, y"),
        (["x=1x3x4"], "rank 2, not 3"),
        (["x=1x4"], "axis 1 is fixed at 3 and cannot be 4"),
        (["x=1,3"], "write NAME=SIZES"),
        (["1x3"], "write NAME=SIZES"),
        (["x=1x3", "x=2x3"], "pinned twice"),
    ],
)
def test_bad_pin(pins: list[str], message: str, tmp_path: Path) -> None:
    assert message in refusal(PAIR.SerializeToString(), tmp_path, *(f"--shape={p}" for p in pins))


def test_pin_that_a_later_node_cannot_take(tmp_path: Path) -> None:
    nodes = [node("Reshape", "x shape", "a"), node("Transpose", "a", "y")]
    source = model(graph(nodes, {"x": ["n", 6]}, "y", {"shape": [2, 3]}))
    result = imported(source, tmp_path, "x=2x6")
    assert not result.entries
    assert "shape inference fails at Reshape a: it reshapes 12 elements to 6" in result.report


def test_several_models_share_pins(tmp_path: Path) -> None:
    other = model(graph([node("Transpose", "z", "c")], {"z": ["n", 7]}, "c"))
    onnx.save(PAIR, tmp_path / "pair.onnx")
    onnx.save(other, tmp_path / "other.onnx")
    both = "explain", tmp_path / "pair.onnx", tmp_path / "other.onnx"
    report = command(*both, "--shape=z=2x7")
    assert "other_permute_f32_2x7" in report
    assert "pair_permute_f32_Nx3" in report
    assert "--shape w: none of the models has" in command(*both, "--shape=w=2x7", status=1)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"this is no model\n",
        PAIR.SerializeToString()[:-20],
        model(graph([node("Transpose", "absent", "y")], {}, "y")).SerializeToString(),
        model(graph([node("Relu", "a", "b"), node("Relu", "b", "a")], {}, "a")).SerializeToString(),
    ],
    ids=["empty", "text", "cut short", "unwritten tensor", "cycle"],
)
def test_damaged_model(content: bytes, tmp_path: Path) -> None:
    assert "damaged" in refusal(content, tmp_path)


def test_missing_model(tmp_path: Path) -> None:
    message = command("import", tmp_path / "absent.onnx", "-o", tmp_path / "out.lua", status=1)
    assert "absent.onnx: cannot read it: No such file" in message


def test_external_data(tmp_path: Path) -> None:
    source = model(graph([node("Tile", "x repeats", "y")], {"x": [2, 3]}, "y", {"repeats": [2, 2]}))
    path = tmp_path / "model.onnx"
    onnx.save(source, path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    assert "repeats = { 2, 2 }" in imported(path, tmp_path).manifest
    (tmp_path / "weights.bin").unlink()
    message = refusal(path.read_bytes(), tmp_path)
    assert "cannot read the tensor repeats" in message
    assert "weights.bin" in message


def test_names_stay_text(tmp_path: Path) -> None:
    names = ['"}, error("ran") --', "]]\n\\\0", "*/ #error ??/", "ü😀", "BAD!", "same", "same", ""]
    tensors = [f"{name}{k}" for k, name in enumerate(names)] + ["x" * 300]
    nodes = [
        onnx.helper.make_node("Transpose", [tensors[k]], [tensors[k + 1]], name)
        for k, name in enumerate(names)
    ]
    body = graph(nodes, {tensors[0]: [2, 3]}, "")
    body.output.extend(onnx.ValueInfoProto(name=name) for name in tensors[1:])
    path = tmp_path / "odd.onnx"
    path.write_bytes(model(body).SerializeToString().replace(b"BAD!", b"\xff\xfe\x80!"))
    result = imported(path, tmp_path)
    assert result.manifest.isascii()
    assert len(result.report.splitlines()) == len(names) + 1
    (entry,) = explained(result.path).values()
    labels = {label for kernel in entry["kernels"] for label in kernel["nodes"]}
    assert len(labels) == len(names)
    assert {names[0], "ü😀", "\\xff\\xfe\\x80!"} <= labels
    command("check", result.path)
    assert result.build().exists()


def test_missing_packages(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    bare = tmp_path / "bare"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bare], check=True)
    monkeypatch.setenv("WEFT_PYTHON", os.fspath(bare / "bin" / "python"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    message = refusal(PAIR.SerializeToString(), tmp_path, warm=False)
    assert f"{bare}/bin/python -m pip install onnx onnxruntime" in message
