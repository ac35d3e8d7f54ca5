"""The module's operators against NumPy."""

import numpy as np
import pytest
import weft
from harness import assert_same_bits, noise

DTYPES = ["f4", "f2", "i1", "u1", "f8", "i8", "?", "c8", ">i4", "M8[s]", "S2", "u1,u1,i2"]
MODES = ["constant", "edge", "reflect", "symmetric", "wrap"]


def random_view(rng, shape, dtype):
    """An array of this shape whose axes may be stepped, reversed and reordered in memory."""
    order = rng.permutation(len(shape))
    steps = rng.choice([1, 1, -1, 2, -3], len(shape))
    whole = noise([shape[k] * abs(steps[k]) for k in order], dtype, rng.integers(1 << 30))
    return whole.transpose(np.argsort(order))[(*(slice(None, None, s) for s in steps), ...)]


def random_cases(seed, least_rank=0, count=200):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        rank = rng.integers(least_rank, 5)
        shape = rng.integers(1, 40 if rank < 3 else 8, rank)
        yield rng, random_view(rng, shape, DTYPES[rng.integers(len(DTYPES))])


def check(rng, expected, operator, *arguments):
    assert_same_bits(operator(*arguments), expected)
    out = random_view(rng, expected.shape, expected.dtype)
    assert operator(*arguments, out=out) is out
    assert_same_bits(out, expected)


def test_permute():
    for rng, x in random_cases(1):
        perm = rng.permutation(x.ndim)
        check(rng, x.transpose(perm), weft.permute, x, perm)


def test_tile():
    for rng, x in random_cases(2):
        repeats = rng.integers(0, 4, x.ndim)
        check(rng, np.tile(x, repeats), weft.tile, x, repeats)


@pytest.mark.parametrize("mode", MODES)
def test_pad(mode):
    for rng, x in random_cases(3, least_rank=1, count=100):
        before, after = rng.integers(0, 30 if x.ndim < 3 else 4, (2, x.ndim))
        bits = np.pad(x.view(f"u{x.itemsize}"), np.stack([before, after], 1), mode)
        check(rng, bits.view(x.dtype), weft.pad, x, before, after, mode)


def test_slice():
    ends = [None, None, -100, -3, -1, 0, 1, 2, 5, 100]
    for rng, x in random_cases(4, count=500):
        start, stop = ([ends[i] for i in rng.integers(len(ends), size=x.ndim)] for _ in range(2))
        step = rng.choice([1, 2, -1, -3, 2**62], x.ndim)
        check(rng, x[(*map(slice, start, stop, step), ...)], weft.slice, x, start, stop, step)


def test_reshape_and_expand():
    for rng, x in random_cases(5, least_rank=1):
        shape = (-1, x.shape[0])
        assert_same_bits(weft.reshape(x, shape), x.reshape(shape))
        wider = (2, *(3 if n == 1 else 1 for n in x.shape))
        check(rng, np.broadcast_to(x, np.broadcast_shapes(x.shape, wider)), weft.expand, x, wider)


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize("mode", ["dcr", "crd"])
@pytest.mark.parametrize("block", [1, 2, 3])
def test_blocks(block, mode, layout):
    depth = noise((2, 3 * block * block, 5, 19))
    if mode == "dcr":
        space = depth.reshape(2, block, block, 3, 5, 19).transpose(0, 3, 4, 1, 5, 2)
    else:
        space = depth.reshape(2, 3, block, block, 5, 19).transpose(0, 1, 4, 2, 5, 3)
    space = space.reshape(2, 3, 5 * block, 19 * block)
    if layout == "nhwc":
        depth, space = np.moveaxis(depth, 1, 3), np.moveaxis(space, 1, 3)
    assert_same_bits(weft.depth_to_space(depth, block, mode, layout), space)
    assert_same_bits(weft.space_to_depth(space, block=block, mode=mode, layout=layout), depth)


def test_split_and_concat():
    for rng, x in random_cases(6, least_rank=1):
        axis = rng.integers(-x.ndim, x.ndim)
        cuts = np.sort(rng.integers(0, x.shape[axis] + 1, rng.integers(0, 20)))
        parts, sizes = np.split(x, cuts, axis), np.diff([0, *cuts, x.shape[axis]])
        outs = [random_view(rng, part.shape, x.dtype) for part in parts]
        for results in weft.split(x, sizes, axis), weft.split(x, sizes, axis, out=outs):
            for result, part in zip(results, parts, strict=True):
                assert_same_bits(result, part)
        check(rng, x, weft.concat, outs, axis)
    assert [part.tolist() for part in weft.split(np.arange(4), 2)] == [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("i1", -128),
        ("f2", 0.1),
        ("f4", -np.inf),
        ("f4", np.float32(0.1)),
        ("?", True),
        ("i8", 2**53 + 1),
        ("u8", 2**64 - 1),
        (">i2", 258),
        (">f4", 1.5),
        ("c8", 1 + 2j),
        ("M8[s]", np.datetime64("2020-01-01")),
    ],
)
def test_pad_values(dtype, value):
    x = np.zeros(1, dtype)
    assert_same_bits(weft.pad(x, [1], [0], value=value), np.array([value, x[0]], dtype))


def test_out_keeps_what_lies_around_it():
    nines = np.full((3, 3), 9)
    weft.permute([[1, 3], [2, 4]], (1, 0), out=nines[:2, :2])
    assert nines.tolist() == [[1, 2, 9], [3, 4, 9], [9, 9, 9]]


def test_broadcast_unaligned_and_rank_16_sources():
    unaligned = noise(1 + 4 * 600, "u1")[1:].view("f4").reshape(20, 30)
    for x in np.broadcast_to(noise(30), (20, 30)), unaligned, noise((2,) * 16, "u1"):
        assert_same_bits(weft.permute(x, range(x.ndim)[::-1]), x.T)


def test_dlpack_tensors_are_used_in_place():
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    x, out = noise((4, 5)), np.empty((5, 4), "f4")
    weft.permute(Foreign(x), (1, 0), out=Foreign(out))
    assert_same_bits(out, x.T)
