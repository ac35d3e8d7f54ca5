"""weft.Graph."""

import numpy as np
import pytest
import weft
from harness import assert_same_bits, noise


@pytest.mark.parametrize(("fuse", "kernels"), [(True, 1), (False, 8)])
def test_focus(fuse, kernels):
    corners = [(0, 0), (1, 0), (0, 1), (1, 1)]
    graph = weft.Graph()
    image = graph.input((1, 3, 32, 48), np.float32)
    parts = [weft.slice(image, (0, 0, y, x), [None] * 4, (1, 1, 2, 2)) for y, x in corners]
    program = graph.compile(weft.concat(parts, 1), fuse=fuse)
    assert (len(program.kernels), program.arena_size == 0) == (kernels, fuse)
    data = noise((1, 3, 32, 48))[..., ::-1]
    assert_same_bits(program(data), np.concatenate([data[..., y::2, x::2] for y, x in corners], 1))


def test_several_inputs_and_outputs_and_a_constant():
    graph, row = weft.Graph(), np.array([[7, 8]], "i8")
    a, b = graph.input((1, 2), "i8"), graph.input((1, 2), "i8")
    left, right = weft.split(weft.concat([b, graph.constant(row), a]), 2, axis=1)
    row[:] = 0
    program = graph.compile(weft.pad(right, (1, 0), (0, 0), value=2**53 + 1), left, left, a)
    expected = [[[2**53 + 1], [4], [8], [2]], [[3], [7], [1]], [[3], [7], [1]], [[1, 2]]]
    assert [y.tolist() for y in program([[1, 2]], [[3, 4]])] == expected
    outs = tuple(np.zeros_like(y) for y in expected)
    assert program([[1, 2]], [[3, 4]], out=outs) is outs
    assert [y.tolist() for y in outs] == expected


def test_one_graph_compiles_more_than_once():
    graph = weft.Graph()
    x = graph.input((2,), "u1")
    twice = weft.tile(x, (2,))
    thrice = weft.concat([twice, x])
    for tensor, times in (twice, 2), (x, 1), (thrice, 3):
        assert graph.compile(tensor)(np.array([5, 6], "u1")).tolist() == [5, 6] * times


def test_quantisation_follows_the_data():
    graph = weft.Graph()
    x = graph.input((2, 1), "i1", scale=[0.5, 2], zero_point=[-128, 3])
    program = graph.compile(weft.permute(weft.pad(x, (0, 1), (0, 0), value=4), (1, 0)))
    assert program(np.array([[5], [6]], "i1")).tolist() == [[-120, 5], [5, 6]]
    assert program.quantisation == (([(0.5, -128), (2, 3)], 1),)
    with pytest.raises(ValueError, match="quantised per channel"):
        graph.compile(weft.reshape(weft.tile(x, (1, 2)), (4,)))


@pytest.mark.parametrize("dtype", ["i2", "i8", "u8"])
def test_a_quantised_pad_takes_a_real_value_at_any_width(dtype):
    graph = weft.Graph()
    x = graph.input([1], dtype, scale=0.5, zero_point=5)
    program = graph.compile(weft.pad(x, [1], [0], value=2))
    assert program(np.ones(1, dtype)).tolist() == [9, 1]
    with pytest.raises(TypeError, match="native byte order"):
        graph.input([1], np.dtype(dtype).newbyteorder(), scale=0.5)


def test_bad_graphs():
    graph, other = weft.Graph(), weft.Graph()
    x = graph.input((2, 3), "u1")
    with pytest.raises(TypeError, match="not a tensor of this graph"):
        weft.concat([x, other.input((2, 3), "u1")])
    with pytest.raises(TypeError, match="tensors of this graph"):
        other.compile(x)
    with pytest.raises(TypeError, match="takes no out"):
        weft.permute(x, (1, 0), out=np.empty((3, 2), "u1"))
    with pytest.raises(ValueError, match="zero_point needs a scale"):
        graph.input((2,), "u1", zero_point=3)
    with pytest.raises(ValueError, match="operator 0: tile: repeats has 1 numbers for 2 axes"):
        graph.compile(weft.tile(x, (2,)))


def test_bad_calls():
    graph, x = weft.Graph(), noise((3, 3))
    program = graph.compile(weft.permute(graph.input((3, 3), "f4"), (1, 0)))
    for kind, text, call in [
        (TypeError, "takes 1 inputs", lambda: program(x, x)),
        (TypeError, "keywords out and threads", lambda: program(x, into=x)),
        (TypeError, "must be float32", lambda: program(x.view("i4"))),
        (ValueError, "input 0 does not have the shape", lambda: program(x[:2])),
        (ValueError, "C-contiguous", lambda: program(x, out=x.copy().T)),
        (ValueError, "overlap", lambda: program(x, out=x)),
    ]:
        with pytest.raises(kind, match=text):
            call()
