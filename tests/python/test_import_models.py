"""Public models, and ONNX's own test cases with their expected tensors."""

from pathlib import Path

import numpy as np
import onnx
import pytest
import weft
from harness import explained
from importing import Array, check_entries, command, every_tensor, imported
from onnx import helper, numpy_helper
from onnx_models import MODELS, needs_models

pytestmark = needs_models

CASES = sorted(path.parent for path in MODELS.glob("onnx-*/*/model.onnx"))
WITH_AMOUNTS = [case for case in CASES if (case / "test_data_set_0" / "input_1.pb").exists()]
PINS = {
    "light_shufflenet": ["gpu_0/data_0=1x3x224x224"],
    "nmp": ["serving_default_input_2:0=1x43844x1"],
    "pytorch_super_resolution": ["input=1x1x224x224"],
    # A length that suits the branches for both sample rates.
    "silero_vad": ["input=1x288", "state=2x1x128"],
    "yolox_nano": ["images=1x3x416x416"],
    "yunet_n_dynamic": ["input=1x3x320x320"],
}


def load(case: Path) -> tuple[onnx.ModelProto, dict[str, Array]]:
    """A case's model, with its inputs and then its expected output."""
    model = onnx.load(case / "model.onnx")
    tensors = {}
    for kind, items in (("input", model.graph.input), ("output", model.graph.output)):
        for k, item in enumerate(items):
            tensor = onnx.load_tensor(case / "test_data_set_0" / f"{kind}_{k}.pb")
            tensors[item.name] = numpy_helper.to_array(tensor)
    return model, tensors


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case_gives_its_expected_tensor(case: Path, tmp_path: Path) -> None:
    model, tensors = load(case)
    for item in model.graph.input[1:]:
        model.graph.initializer.append(numpy_helper.from_array(tensors[item.name], item.name))
    del model.graph.input[1:]
    result = imported(model, tmp_path)
    source, expected = tensors[model.graph.input[0].name], tensors[model.graph.output[0].name]
    if source.tobytes() == expected.tobytes():
        assert not result.entries
        assert result.fate(model.graph.output[0].name) == "free: it moves nothing"
    else:
        assert len(result.entries) == 1
        check_entries(result, model, tensors)


@pytest.mark.parametrize("case", WITH_AMOUNTS, ids=lambda case: case.name)
def test_amounts_that_are_inputs_run_on_stock(case: Path, tmp_path: Path) -> None:
    model, tensors = load(case)
    result = imported(model, tmp_path)
    assert not result.entries
    assert result.fate(model.graph.output[0].name).startswith("stock: ")

    source, amounts, *rest, expected = tensors.values()
    last = model.graph.node[-1]
    if last.op_type == "Tile":
        found = weft.tile(source, amounts.tolist())
    elif last.op_type == "Pad":
        ends = np.zeros((2, source.ndim), np.int64)
        ends[:, rest[1] if len(rest) > 1 else slice(None)] = amounts.reshape(2, -1)
        mode = helper.get_node_attr_value(last, "mode").decode()
        before, after = ends.tolist()
        found = weft.pad(source, before, after, mode=mode, value=rest[0].item() if rest else 0)
    else:
        growth = amounts - source.shape
        low = np.trunc(growth / 2).astype(np.int64)
        found = weft.pad(source, low.tolist(), (growth - low).tolist())
    np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("name", PINS)
def test_pinned_model_has_only_exact_kernels(name: str, tmp_path: Path) -> None:
    result = imported(MODELS / f"{name}.onnx", tmp_path, *PINS[name])
    assert result.entries
    for word in ("-> stock", "-> family", "--shape", "inference fails"):
        assert word not in result.report
    command("check", result.path)


@pytest.mark.parametrize(
    "name", ["nmp", "pytorch_super_resolution", "silero_vad", "yunet_n_dynamic"]
)
def test_unpinned_model_has_families_and_names_the_flag(name: str, tmp_path: Path) -> None:
    result = imported(MODELS / f"{name}.onnx", tmp_path)
    assert "-> family kernel" in result.report
    assert f"--shape '{PINS[name][0].partition('=')[0]}=?x" in result.report
    command("check", result.path)


def test_focus_is_one_kernel_and_yolox_matches_onnxruntime(tmp_path: Path) -> None:
    model = onnx.load(MODELS / "yolox_nano.onnx")
    result = imported(model, tmp_path)
    (kernel,) = explained(result.path)["slice_concat_f32_1x3x416x416"]["kernels"]
    assert len(kernel["nodes"]) == 9
    check_entries(result, model, every_tensor(model))


def test_sixteen_channel_shuffles_share_four_entries(tmp_path: Path) -> None:
    result = imported(MODELS / "light_shufflenet.onnx", tmp_path)
    shuffles = [
        entry for name, entry in explained(result.path).items() if name.startswith("permute")
    ]
    assert [len(entry["kernels"]) for entry in shuffles] == [1] * 4
    assert result.report.count("fused from 3 nodes") == 16 * 3


def test_one_import_runs_at_two_sizes(tmp_path: Path) -> None:
    model = onnx.load(MODELS / "yunet_n_dynamic.onnx")
    result = imported(model, tmp_path)
    transposes = [item.name for item in model.graph.node if item.op_type == "Transpose"]
    assert [result.fate(name) for name in transposes].count("free: it moves nothing") == 6
    for shape in ((1, 3, 64, 96), (2, 3, 160, 32)):
        check_entries(result, model, every_tensor(model, input=shape))


def test_output_repeats(tmp_path: Path) -> None:
    # Each process hashes strings in its own way.
    arguments = (MODELS / "nmp.onnx", tmp_path, *PINS["nmp"])
    first, second = imported(*arguments), imported(*arguments, warm=False)
    assert first == second
