"""Rewritten models in ONNX Runtime, held to the same engine without Weft."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest
from adapters import (
    SHAPES,
    bad_libraries,
    kernels_in,
    library_for,
    needs_adapters,
    public_model,
    session,
)
from harness import assert_same_bits, noise, slow
from importing import Array, custom_nodes, rewritten
from onnx import TensorProto, helper
from onnx_models import (
    END,
    FORMS,
    MODELS,
    graph,
    model,
    needs_models,
    node,
    quantised_pad,
    random_graph,
    side_by_side,
)
from onnxruntime.capi import onnxruntime_pybind11_state as errors

pytestmark = needs_adapters

REFUSED = (errors.Fail, errors.InvalidArgument, errors.InvalidGraph, errors.RuntimeException)
TURN = "input -1 3\npermute 0 : 1 0\noutput 1\n"
Capture = pytest.CaptureFixture[str]


def compare(
    source: onnx.ModelProto | Path,
    folder: Path,
    capfd: Capture,
    *feeds: dict[str, Array],
    libraries: object = "",
) -> dict[str, set[str]]:
    """Checks each output's bits, and that every custom node ran kernels. Gives their tiers."""
    path, _ = rewritten(source, folder)
    plain, weft = session(source), session(path, libraries, verbose=True)
    for feed in feeds:
        for found, expected in zip(weft.run(None, feed), plain.run(None, feed), strict=True):
            assert_same_bits(found, expected)
    tiers = kernels_in(capfd.readouterr().err)
    assert sorted(tiers) == sorted(custom_nodes(path))
    return tiers


def reals(*shape: int) -> Array:
    return np.random.default_rng(1).random(shape, np.float32)


def custom(
    chain: object, inputs: str = "x", outputs: str = "y", dtype: int = TensorProto.FLOAT
) -> onnx.ModelProto:
    """A custom node that takes tensors of any shape."""
    only = node("Chain", inputs, outputs, name="mine", domain="weft", chain=chain)
    body = graph([only], dict.fromkeys(inputs.replace("-", "").split()), "", dtype=dtype)
    body.output.extend(helper.make_tensor_value_info(name, dtype, None) for name in outputs.split())
    source = model(body)
    source.opset_import.append(helper.make_opsetid("weft", 1))
    return source


@needs_models
@pytest.mark.parametrize(("name", "count"), list(zip(SHAPES, (1, 2, 16, 16), strict=True)))
def test_model_runs_on_its_own_kernels(
    name: str, count: int, tmp_path: Path, capfd: Capture
) -> None:
    path = public_model(name, tmp_path)
    plain = session(path)
    feed = {plain.get_inputs()[0].name: reals(*SHAPES[name])}
    tiers = compare(path, tmp_path, capfd, feed, libraries=library_for(path, tmp_path))
    assert list(tiers.values()) == [{"exact"}] * count
    assert name == "light_shufflenet" or np.unique(plain.run(None, feed)[0]).size > 900


@needs_models
def test_models_with_open_sizes(tmp_path: Path, capfd: Capture) -> None:
    images = [{"input": reals(1, 3, 64, 96)}, {"input": reals(2, 3, 160, 32)}]
    assert compare(MODELS / "yunet_n_dynamic.onnx", tmp_path, capfd, *images)
    sounds = [
        {"input": reals(batch, length), "state": reals(2, batch, 128), "sr": np.array(rate)}
        for batch, length, rate in ((1, 576, 16000), (3, 288, 8000))
    ]
    assert compare(MODELS / "silero_vad.onnx", tmp_path, capfd, *sounds)
    notes = [{"serving_default_input_2:0": reals(batch, 43844, 1)} for batch in (1, 2)]
    assert compare(MODELS / "nmp.onnx", tmp_path, capfd, *notes)


def test_every_operator_at_several_sizes(tmp_path: Path, capfd: Capture) -> None:
    shapes = [(1, 8, 6, 10), (3, 8, 38, 66), (2, 8, 300, 200), (1, 8, 6, 10)]
    feeds = [{"x": noise(shape)} for shape in shapes]
    tiers = compare(side_by_side(FORMS, ["n", 8, "h", "w"]), tmp_path, capfd, *feeds)
    assert list(tiers.values()) == [{"stock"}] * len(FORMS)


def test_an_input_with_a_default_can_still_be_fed(tmp_path: Path, capfd: Capture) -> None:
    nodes = [node("Pad", "x pads", "a"), node("Sin", "a", "b"), node("Transpose", "b", "y")]
    body = graph(nodes, {"x": [2, 3]}, "y", {"pads": [1, 0, 0, 2]})
    body.input.append(helper.make_tensor_value_info("pads", TensorProto.INT64, [4]))
    feeds = {"x": reals(2, 3)}, {"x": reals(2, 3), "pads": np.array([0, 3, 0, 1])}
    assert list(compare(model(body), tmp_path, capfd, *feeds)) == ["weft_0"]


def test_focus_with_open_sizes_is_one_node(tmp_path: Path, capfd: Capture) -> None:
    nodes = [node("Slice", f"x start{k} ends axes steps", f"part{k}") for k in range(4)]
    nodes += [
        node("Concat", "part0 part1 part2 part3", "joined", axis=1),
        node("Split", "joined sizes", "y z", axis=1),
    ]
    constants = {f"start{k}": [k % 2, k // 2] for k in range(4)}
    constants |= {"ends": [END, END], "axes": [2, 3], "steps": [2, 2], "sizes": [5, 7]}
    source = model(graph(nodes, {"x": ["n", 3, "h", "w"]}, "y z", constants))
    feeds = [{"x": noise(shape)} for shape in ((1, 3, 8, 40), (2, 3, 2, 6), (0, 3, 4, 4))]
    assert len(compare(source, tmp_path, capfd, *feeds)) == 1


@pytest.mark.parametrize(
    "fill", [np.uint8(200), np.float16(-0.1), np.float32("-inf"), np.int64(-END), np.True_], ids=str
)
def test_fill_keeps_its_bits(fill: Any, tmp_path: Path, capfd: Capture) -> None:
    dtype = helper.np_dtype_to_tensor_dtype(fill.dtype)
    body = graph([node("Pad", "x p v", "y")], {"x": [3]}, "y", {"p": [1, 2], "v": fill}, dtype)
    assert compare(model(body), tmp_path, capfd, {"x": np.arange(3).astype(fill.dtype)})


def test_moves_between_conversions(tmp_path: Path, capfd: Capture) -> None:
    assert compare(quantised_pad(0.5, 3, 0.5, 2), tmp_path, capfd, {"x": noise((3, 2), np.int8)})
    assert len(onnx.load(tmp_path / "rewritten.onnx").graph.node) == 1


def test_shape_of_a_tensor_that_goes(tmp_path: Path, capfd: Capture) -> None:
    nodes = [
        node("Transpose", "x", "a"),
        node("Shape", "a", "sizes"),
        node("Tile", "a twice", "y"),
    ]
    source = model(graph(nodes, {"x": [2, 3]}, "y sizes", {"twice": [2, 2]}))
    assert compare(source, tmp_path, capfd, {"x": noise((2, 3))})
    kept = onnx.load(tmp_path / "rewritten.onnx").graph.node
    assert sorted(item.op_type for item in kept) == ["Chain", "Constant"]


@pytest.mark.parametrize("seeds", [range(12), pytest.param(range(12, 100), marks=slow)], ids=str)
def test_random_graphs(seeds: range, tmp_path: Path, capfd: Capture) -> None:
    replaced = 0
    for seed in seeds:
        source = random_graph(seed)
        path, _ = rewritten(source, tmp_path)
        replaced += len(custom_nodes(path))
        feed = {"x": reals(4, 4, 4) - 0.5}
        for pair in zip(*(session(m).run(None, feed) for m in (path, source)), strict=True):
            assert_same_bits(*pair)
    assert replaced >= len(seeds) // 2


def test_concurrent_runs_at_more_sizes_than_are_kept() -> None:
    # The two moves do not fuse, so each run also needs an arena.
    chain = "input -1 3\npermute 0 : 1 0\nreshape 1 : -1 2\npermute 2 : 1 0\noutput 3\n"
    shared = session(custom(chain))

    def run_sizes(seed: int) -> None:
        for rows in np.random.default_rng(seed).integers(1, 80, 300):
            x = noise((100 * rows, 3), seed=seed)
            assert_same_bits(shared.run(None, {"x": x})[0], x.T.reshape(-1, 2).T.copy())

    with ThreadPoolExecutor(6) as pool:
        assert len(list(pool.map(run_sizes, range(6)))) == 6


def test_bad_libraries(tmp_path: Path) -> None:
    for path, message in bad_libraries(tmp_path).items():
        with pytest.raises(REFUSED, match=message):
            session(custom(TURN), path)


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        (None, "No attribute with name:'chain'"),
        (7, "[Aa]ttribute"),
        ("", "it has no outputs"),
        (b"\xff\xfe", "line 1 .* it names no operator"),
        ("input 2 3\nturn 0 : 1 0\noutput 1", "line 2 .* there is no operator turn"),
        ("input 2 3\npermute 1 : 1 0\noutput 1", "no earlier line makes tensor 1"),
        ("input 2 3\npermute -1 : 1 0\noutput 1", "no earlier line makes tensor -1"),
        ("input 2 3\npermute 0\noutput 1", "permute takes 2 lists, not 1"),
        ("input 2 3\nconcat 0 :\noutput 1", "list 2 of concat cannot hold 0 numbers"),
        ("input 2 3\nslice 0 : : : : 1\noutput 1", "too many lists"),
        ("input 2 3x", "not a 64-bit integer"),
        (f"input {2**63}", "not a 64-bit integer"),
        ("input" + " 1" * 17, "cannot hold 17 numbers"),
        ("input" + " 1" * 65, "over 64 numbers"),
        ("input 1\n" * 65, "at most 64"),
        ("input 2 3\noutput 0", "tensors that operators make"),
        (TURN.replace("output 1", "output 1 1"), "in rising order"),
        (TURN + TURN, "it follows the outputs"),
        ("input 2\n" + TURN.replace("output 1", "output 2"), "1 inputs .* its chain has 2 and 1"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_damaged_chain_stops_loading(chain: object, message: str) -> None:
    with pytest.raises(REFUSED, match=f"node mine: .*{message}"):
        session(custom(chain))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("input 2\nreshape 0 : -1", "input 0 has 2 axes, but its chain takes 1"),
        ("input 2 4\npermute 0 : 1 0", "axis 1 of input 0 has extent 3, but its chain takes 4"),
        ("input 2 3\npermute 0 : 1 1", "perm repeats axis 1"),
        ("input 2 3\npermute : 1 0", "it has 0 inputs"),
        ("input 2 3\nreshape 0 : 7", "does not fit 6 elements"),
        ("input 2 3\nsplit 0 : 1 : 4", "the sizes do not add up"),
        (f"input 2 3\ntile 0 : 1 {END}", "repeats overflows"),
        (f"input 2 3\npad_constant 0 : 1 1 : 1 1 : {2**31}", "wider than 4 bytes"),
    ],
)
def test_problem_that_does_not_fit_fails_the_run(lines: str, message: str) -> None:
    loaded = session(custom(f"{lines}\noutput 1"))
    with pytest.raises(REFUSED, match=f"'mine'.*Weft: .*{message}"):
        loaded.run(None, {"x": noise((2, 3))})


def test_run_works_after_one_that_failed() -> None:
    loaded, x = session(custom(TURN)), noise((2, 3))
    with pytest.raises(REFUSED, match="over 16 axes"):
        loaded.run(None, {"x": noise((1,) * 17)})
    assert_same_bits(loaded.run(None, {"x": x})[0], x.T.copy())


def test_tensors_that_it_cannot_take() -> None:
    join, x = "input 2 3\ninput 2 3\nconcat 0 1 : 0\noutput 2", noise((2, 3))
    narrow, mixed = custom(join, "x x"), custom(join, "x z")
    narrow.graph.output[0].type.tensor_type.elem_type = TensorProto.UINT8
    mixed.graph.input[1].type.tensor_type.elem_type = TensorProto.UINT8
    for source, feed in (
        (narrow, {"x": x}),
        (mixed, {"x": x, "z": noise((2, 3), np.uint8)}),
        (custom(TURN, dtype=TensorProto.STRING), {"x": np.full((2, 3), "a")}),
        (custom(join, "x -"), {"x": x}),
    ):
        with pytest.raises(REFUSED, match=r"(?i)type|left out"):
            session(source).run(None, feed)
