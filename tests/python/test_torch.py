"""PyTorch's tensors, where PyTorch is installed. test_moves.py has DLPack without it."""

import tracemalloc

import numpy as np
import pytest
import weft
from harness import slow

pytestmark = slow


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8", "uint8", "int64", "bool"])
def test_views_are_read_and_written_where_they_lie(torch, dtype):
    x = torch.arange(600 * 900).remainder(7).reshape(600, 900).to(getattr(torch, dtype))[1:, ::2]
    canvas = torch.zeros((450, 700), dtype=x.dtype)
    out = canvas[:, 50:649]
    tracemalloc.start()
    result = weft.permute(x, (1, 0), out=out, threads=2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result is out
    assert torch.equal(canvas[:, 50:649], x.T)
    assert peak < 50_000
    # A copy would be dense, and have other strides.
    width = x.element_size()
    assert weft.last_kernel().signature == (
        f"move {width} 450:{2 * width}:{700 * width} 599:{900 * width}:{width}"
    )


def test_a_tensor_overlaps_itself(torch):
    x = torch.zeros((4, 4))
    with pytest.raises(ValueError, match="overlap"):
        weft.permute(x, (1, 0), out=x)


def test_warps_windows_and_programs_take_tensors(torch):
    x = torch.arange(2 * 3 * 8 * 8, dtype=torch.float32).reshape(2, 3, 8, 8)
    out = torch.empty((2, 3, 4, 4))
    weft.resize(x, (4, 4), layout="nchw", out=out)
    assert torch.allclose(out, torch.nn.functional.avg_pool2d(x, 2))
    weft.warp(x, torch.eye(3).repeat(2, 1, 1), (4, 4), "nchw", index=torch.tensor([1, 0]), out=out)
    assert torch.equal(out, x.flip(0)[..., :4, :4])
    halves = torch.empty((2, 1, 3, 8, 8))
    weft.split(x, 2, out=list(halves))
    assert np.array_equal(weft.concat(list(halves)), x.numpy())
    graph = weft.Graph()
    program = graph.compile(weft.space_to_depth(graph.input(x.shape, "f4"), 2, "crd"))
    deep = program(x, out=torch.empty((2, 12, 4, 4)))
    assert torch.equal(deep, torch.nn.functional.pixel_unshuffle(x, 2))


def test_tensors_that_numpy_cannot_view(torch):
    for options in {"requires_grad": True}, {"dtype": torch.bfloat16}:
        with pytest.raises(TypeError, match="NumPy cannot view this Tensor: "):
            weft.permute(torch.zeros(2, **options), (0,))
