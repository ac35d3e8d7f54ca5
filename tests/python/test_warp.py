"""weft.warp and its helpers, on arrays and in graphs."""

from contextlib import suppress

import numpy as np
import pytest
import weft
from harness import assert_no_leak, assert_same_bits, noise
from numpy.lib.stride_tricks import as_strided

EYE = np.eye(3, dtype="f4")
TURN = np.array([[0.9, -0.3, 4], [0.3, 0.9, -2], [0.001, 0, 1]], "f4")
X = noise((20, 30, 3), "u1")
YUV = noise((5, 7), "u1"), noise((3, 4, 2), "u1", seed=1)


def shift(x, y):
    return [[1, 0, x], [0, 1, y], [0, 0, 1]]


def assert_close(actual, expected):
    """Two layouts may take different paths, each within 1 of the truth."""
    np.testing.assert_allclose(actual.astype("f8"), expected, atol=1, strict=False)
    assert actual.shape == expected.shape


@pytest.mark.parametrize(
    ("shape", "matrices", "options", "expected"),
    [
        ((8, 9), EYE, {}, (4, 5)),
        ((8, 9), EYE.ravel(), {"channels": [0, 0]}, (4, 5, 2)),
        ((8, 9), [EYE] * 2, {}, (2, 4, 5)),
        ((8, 9, 1), EYE, {}, (4, 5, 1)),
        ((8, 9, 3), EYE, {"out_layout": "nchw"}, (3, 4, 5)),
        ((3, 8, 9), EYE, {"layout": "nchw"}, (3, 4, 5)),
        ((1, 8, 9, 3), EYE, {}, (1, 4, 5, 3)),
        ((8, 9, 3), np.empty((0, 3, 3)), {}, (0, 4, 5, 3)),
    ],
)
def test_the_output_has_the_axes_that_were_given(shape, matrices, options, expected):
    y = weft.warp(np.full(shape, 7, "f2"), matrices, (4, 5), **options)
    assert_same_bits(y, np.full(expected, 7, "f2"))


@pytest.mark.parametrize(
    "view",
    [X[::-1, ::-1, ::-1], X[2::2, 1::3, 1:], X.swapaxes(0, 1), np.broadcast_to(X[0], X.shape)],
)
def test_views_are_read_where_they_lie(view):
    assert_same_bits(weft.warp(view, shift(1, 2), (5, 7)), view[2:7, 1:8])
    assert_close(weft.warp(view, TURN, (9, 40)), weft.warp(view.copy(), TURN, (9, 40)))


def test_out_may_be_a_view_and_gives_the_type():
    canvas = np.full((3, 9, 9), -1, "f4")
    out = canvas[::-1, 1:5, 2:7]
    assert weft.warp(X, EYE, (4, 5), out_layout="nchw", scale=[1, 2, 3], bias=0.5, out=out) is out
    assert np.array_equal(out, (X[:4, :5] * [1, 2, 3] + 0.5).transpose(2, 0, 1))
    assert np.sum(canvas == -1) == canvas.size - out.size


def test_batches_and_index():
    images, matrices = noise((2, 6, 6, 3), "i1"), [shift(0, 1), shift(2, 0), shift(1, 1)]
    assert_same_bits(
        weft.warp(images, matrices[:2], (4, 4)), np.stack([images[0, 1:5, :4], images[1, :4, 2:]])
    )
    picked = weft.warp(images, matrices, (1, 1), index=np.array([1, 1, 0]))
    assert_same_bits(picked[:, 0, 0], images[[1, 1, 0], [1, 0, 1], [0, 2, 1]])


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("yuv", "kr", "kb"), [("bt601", 0.299, 0.114), ("bt709", 0.2126, 0.0722)])
def test_yuv(yuv, kr, kb, full_range):
    luma, chroma = YUV
    centres = [[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]]
    uv = weft.warp(chroma, centres, (5, 7), border="edge", out_dtype="f32") - 128
    y, uv = (luma, uv) if full_range else ((luma - 16.0) * 255 / 219, uv * 255 / 224)
    r, b = y + 2 * (1 - kr) * uv[..., 1], y + 2 * (1 - kb) * uv[..., 0]
    rgb = np.stack([r, (y - kr * r - kb * b) / (1 - kr - kb), b], -1).clip(0, 255)
    for name, pairs in ("nv12", chroma), ("nv21", chroma[..., ::-1]):
        options = {"format": name, "yuv": yuv, "full_range": full_range}
        assert_close(weft.warp((luma, pairs), EYE, (5, 7), **options), rgb)
        both = weft.resize((np.stack([luma] * 2), np.stack([pairs] * 2)), (5, 7), **options)
        assert_close(both, np.stack([rgb] * 2))


def test_resize():
    assert weft.resize(np.array([[0, 100]], "u1"), (1, 4)).tolist() == [[0, 25, 75, 100]]
    images = noise((3, 2, 6, 9), "u1")
    thirds = images[..., 1::3, 1::3]
    assert_same_bits(weft.resize(images, (2, 3), layout="nchw"), thirds)
    assert_same_bits(weft.resize(images, (2, 3), layout="nchw", index=[2, 0]), thirds[[2, 0]])


@pytest.mark.parametrize(("centred", "top"), [(True, 8), (False, 0)])
def test_letterbox(centred, top):
    boxed, window = weft.letterbox(X, (48, 48), centred=centred, value=114)
    assert window == weft.Window(x=0, y=top, width=48, height=32)
    assert_same_bits(
        boxed, weft.pad(weft.resize(X, (32, 48)), (top, 0, 0), (16 - top, 0, 0), value=114)
    )


@pytest.mark.parametrize("fuse", [True, False])
def test_a_graph_of_crops(fuse):
    graph, images = weft.Graph(), noise((2, 3, 20, 30), "u1")
    options = {"index": [1, 0, 1], "channels": [2, 0], "scale": [2, 3], "out_dtype": "f4"}
    x = weft.permute(graph.input(images.shape, "u1"), (0, 2, 3, 1))
    crops = weft.warp(x, graph.input((3, 3, 3), "f4"), (8, 9), value=5, **options)
    program = graph.compile(weft.reshape(crops, (3, -1)), fuse=fuse)
    matrices = np.array([TURN, EYE, shift(25, 0)], "f4")
    expected = weft.warp(images.transpose(0, 2, 3, 1).copy(), matrices, (8, 9), value=5, **options)
    assert_same_bits(program(images, matrices), expected.reshape(3, -1))
    assert len(program.kernels) == 3 - fuse


def test_a_graph_resizes_the_images_that_an_input_picks():
    graph, images, index = weft.Graph(), noise((2, 6, 8, 3), "u1"), np.array([1, 0, 1], "i4")
    x, picks = graph.input(images.shape, "u1"), graph.input(index.shape, "i4")
    program = graph.compile(weft.resize(x, (3, 5), index=picks))
    assert_same_bits(program(images, index), weft.resize(images[index], (3, 5)))


def test_a_graph_letterboxes_nv12_into_a_quantised_tensor():
    graph, options = weft.Graph(), {"format": "nv12", "out_layout": "nchw", "value": 114}
    planes = graph.input((1, 5, 7, 1), "u1"), graph.input((1, 3, 4, 2), "u1")
    y, _ = weft.letterbox(planes, (14, 14), scale=1 / 255, out_dtype="s8", **options)
    program = graph.compile(graph.quantise(y, 1 / 255, -128))
    expected = weft.letterbox(YUV, (14, 14), **options)[0] - 128.0
    assert_close(program(YUV[0][None, ..., None], YUV[1][None]), expected[None])
    assert program.quantisation[0][0] == [(pytest.approx(1 / 255), -128)]


def test_a_graph_reads_real_values():
    graph = weft.Graph()
    x = graph.input((1, 1, 1, 1), "i1", scale=0.5, zero_point=-128)
    program = graph.compile(weft.warp(x, EYE, (1, 2), out_dtype="f32"))
    assert program(np.full((1, 1, 1, 1), -100, "i1")).ravel().tolist() == [14, 0]


def warp(x=X, matrices=EYE, size=(4, 5), **options):
    return weft.warp(x, matrices, size, **options)


def tensor():
    return weft.Graph().input((1, 4, 4, 1), "u1")


BAD_CALLS = [
    (TypeError, "x must be float32, float16, int8 or uint8", lambda: warp(X.astype("f8"))),
    (TypeError, "out_dtype must be", lambda: warp(out_dtype="i4")),
    (ValueError, "x has 1 axes", lambda: warp(X[0, 0])),
    (ValueError, "x has 5 axes", lambda: warp(X[None, None])),
    (ValueError, "image is empty", lambda: warp(X[:0])),
    (ValueError, "needs the row", lambda: warp(matrices=EYE[:2])),
    (ValueError, "size is", lambda: warp(size=(4,))),
    (ValueError, "height is -1", lambda: warp(size=(-1, 4))),
    (ValueError, "interpolation", lambda: warp(interpolation="area")),
    (ValueError, "needs out", lambda: warp(border="transparent")),
    (ValueError, "need an index", lambda: warp(np.stack([X, X]))),
    (ValueError, "index has 2 numbers for 1", lambda: warp(index=[0, 0])),
    (ValueError, "but there are 1 images", lambda: warp(index=[2**32])),
    (TypeError, "index", lambda: warp(index=[0.5])),
    (ValueError, "names channel 3", lambda: warp(channels=[3])),
    (ValueError, "scale has 5 numbers", lambda: warp(scale=[1] * 5)),
    (ValueError, "bias is empty", lambda: warp(bias=[])),
    (ValueError, "bias overflows", lambda: warp(bias=10**400)),
    (ValueError, "value overflows", lambda: warp(X.astype("f4"), value=1e300)),
    (ValueError, "u8 cannot hold value -1", lambda: warp(value=-1)),
    (ValueError, "window does not lie inside", lambda: warp(window=(3, 0, 3, 3))),
    (ValueError, "out must have shape", lambda: warp(out=X.copy())),
    (TypeError, "out", lambda: warp(size=(20, 30), out_dtype="f32", out=X.copy())),
    (ValueError, "overlap", lambda: warp(size=(20, 30), out=X)),
    (TypeError, "luma, chroma", lambda: warp(format="nv12")),
    (ValueError, "3 by 4 pairs", lambda: warp((YUV[0], YUV[1][:2]), format="nv12")),
    (TypeError, "luma, chroma", lambda: weft.resize(X, (4, 5), format="nv12")),
    (ValueError, "x has 1 axes", lambda: weft.resize(X[0, 0], (4, 5))),
    (ValueError, "each side", lambda: weft.letterbox(X, (0, 5))),
    (ValueError, "singular", lambda: weft.invert(np.ones((3, 3)))),
    (ValueError, "must be 3x3", lambda: weft.invert(EYE[:2])),
    (ValueError, "on a line", lambda: weft.matrix_from_points([[0, 0]] * 4, [[0, 0]] * 4)),
    (TypeError, "takes no out", lambda: warp(tensor(), out=X)),
    (TypeError, "different graphs", lambda: warp(tensor(), tensor())),
    (ValueError, "index must be whole", lambda: warp(tensor(), index=[0.5])),
    (ValueError, "index must be whole", lambda: warp(tensor(), index=[2**32])),
    (TypeError, "must be an input", lambda: weft.resize(warp(tensor()), (4, 5))),
    (TypeError, "a tensor of this graph", lambda: weft.Graph().quantise(tensor(), 1)),
]


@pytest.mark.parametrize(("kind", "text", "call"), BAD_CALLS)
def test_bad_calls(kind, text, call):
    with pytest.raises(kind, match=text):
        call()


def test_calls_leak_nothing():
    out, scale = np.empty((4, 5, 3), "f4"), np.ones(3, "f4")

    def call_everything():
        warp(out=out, scale=scale, index=[0], channels=[2, 1, 0], out_dtype="f32")
        weft.letterbox(YUV, (9, 9), format="nv21")
        weft.invert(TURN)
        y = warp(tensor(), scale=scale, channels=[0, 0, 0], index=[0])
        y.graph.compile(y)(X[None, :4, :4, :1])
        for kind, _, call in BAD_CALLS:
            with suppress(kind):
                call()

    assert_no_leak(call_everything, [X, EYE, TURN, out, scale, out.dtype, *YUV], rounds=200)


def test_a_view_whose_elements_overlap_warps_as_its_copy_does():
    rng = np.random.default_rng(0)
    memory = rng.integers(0, 100, 4096)
    for _ in range(1500):
        cells = memory.astype(rng.choice(["u1", "i1", "f2", "f4"]))
        depth = rng.choice([1, 2, 3, 4, 5, 8, 17])
        steps = rng.choice([0, 1, 1, 1, 2, 3, depth, 24 * depth], 3) * rng.choice([1, 1, 1, -1], 3)
        steps[1:] = np.clip(steps[1:], -depth, depth)
        steps[0] = np.clip(steps[0], -72, 72)
        view = as_strided(cells[2048:], (20, 24, depth), steps * cells.itemsize)
        turn = rng.choice([0, 0.1])
        matrix = [[rng.choice([0.5, 1, 1.25]), turn, 0.25], [-turn, 0.75, 1], [0, 0, 1]]
        options = {
            "border": rng.choice(["constant", "edge", "wrap"]).item(),
            "interpolation": rng.choice(["linear", "cubic"]).item(),
            "out_layout": rng.choice(["nhwc", "nchw"]).item(),
        }
        ours, dense = (weft.warp(x, matrix, (18, 32), **options) for x in (view, view.copy()))
        assert np.abs(ours.astype("f4") - dense).max() <= 1, (view.strides, depth, options)
