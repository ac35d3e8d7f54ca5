"""OpenCL from Python."""

import sys

import numpy as np
import pytest
import weft
from harness import assert_same_bits, noise, run

SHIFT = [[1, 0, 0.515], [0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    "operator",
    [
        lambda x, **on: weft.permute(x[:, ::-1], (0, 2, 3, 1), **on),
        lambda x, **on: weft.depth_to_space(x, 2, "crd", **on),
        lambda x, **on: weft.pad(x, (0, 0, 1, 2), (0, 0, 3, -1), value=1.5, **on),
        lambda x, **on: weft.tile(x, (0, 1, 1, 2), **on),
        lambda x, **on: weft.concat([x, x[:, :2, ::-1]], 1, **on),
        lambda x, **on: weft.split(x, [1, 4], 2, **on)[1],
    ],
)
def test_moves_give_the_bits_of_the_cpu(operator):
    x = noise((2, 8, 5, 20))
    assert_same_bits(operator(x, device="opencl"), operator(x))


def test_a_window_of_out_is_all_that_changes():
    out = np.full((3, 3), 9, np.uint8)
    weft.permute(np.uint8([[1, 3], [2, 4]]), (1, 0), out=out[:2, :2], device="opencl:0")
    assert out.tolist() == [[1, 2, 9], [3, 4, 9], [9, 9, 9]]
    assert weft.last_kernel().isa == "opencl"


def test_overlap_is_refused():
    x = noise((4, 4))
    with pytest.raises(ValueError, match="overlap"):
        weft.permute(x, (1, 0), out=x, device="opencl")
    with pytest.raises(ValueError, match="overlap"):
        weft.concat([x[:2], x[2:]], out=x, device="opencl")


def test_warps_that_other_libraries_got_wrong():
    assert weft.warp(np.uint8([[0, 255]]), SHIFT, (1, 1), device="opencl").tolist() == [[131]]
    wide = noise((2, 40000), np.uint8)
    assert_same_bits(weft.warp(wide, np.eye(3), wide.shape, device="opencl"), wide)
    far = [[[1, 0, u], [0, 1, 0], [0, 0, 1]] for u in (1e12, -1e12)] + [np.zeros((3, 3))]
    ends = weft.warp(np.uint8([[10, 20, 30]]), far, (1, 1), border="edge", value=7, device="opencl")
    assert ends.ravel().tolist() == [30, 10, 7]


def test_a_rotation_of_noise_is_unbiased():
    x = noise((320, 320), np.uint8)
    turn = [[0.96, -0.28, 50], [0.28, 0.96, -40], [0, 0, 1]]
    real = weft.warp(x, turn, x.shape, out_dtype="f32")
    assert np.abs(weft.warp(x, turn, x.shape, device="opencl") - np.rint(real)).mean() < 0.02


def test_a_graph_compiles_for_a_device():
    graph = weft.Graph()
    x = graph.input((6, 7), np.float32)
    y = weft.permute(weft.pad(x, (1, 1), (1, 1), "reflect"), (1, 0))
    program, data = graph.compile(y, fuse=False, device="opencl"), noise((6, 7))
    assert_same_bits(program(data), np.ascontiguousarray(np.pad(data, 1, "reflect").T))
    assert [kernel.isa for kernel in program.kernels] == ["opencl", "opencl"]
    with pytest.raises(TypeError, match="no out, threads or device"):
        weft.permute(x, (1, 0), device="opencl")


@pytest.mark.parametrize(
    ("device", "error"),
    [
        (0, TypeError),
        ("cuda", ValueError),
        ("opencl:", ValueError),
        ("opencl:1x", ValueError),
        ("opencl:63", RuntimeError),
    ],
)
def test_bad_devices(device, error):
    with pytest.raises(error, match="device"):
        weft.tile([1], [2], device=device)


def test_opencl_is_loaded_only_when_asked_for():
    script = """import pathlib, weft
for device in "cpu", "opencl":
    weft.tile([1], [2], device=device)
    print("libOpenCL" in pathlib.Path("/proc/self/maps").read_text())"""
    assert run(sys.executable, "-c", script).split() == ["False", "True"]
