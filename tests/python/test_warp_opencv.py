"""Warps beside OpenCV 5's, and the example that straightens a photo."""

import cv2
import numpy as np
import pytest
import weft
from harness import noise, run
from products import BUILD

BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "edge": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT_101,
    "symmetric": cv2.BORDER_REFLECT,
    "wrap": cv2.BORDER_WRAP,
}
FILTERS = {"linear": cv2.INTER_LINEAR, "nearest": cv2.INTER_NEAREST, "cubic": cv2.INTER_CUBIC}
# These stay within one image's size of the source. Further out, OpenCV's cubic leaves the formula.
MATRICES = [
    [[0.7317, 0, -9.127], [0, 1.3713, -11.311], [0, 0, 1]],
    [[0.8131, -0.5717, 10.31], [0.5717, 0.8131, -30.17], [0, 0, 1]],
    [[1.113, 0.217, -20.31], [-0.131, 0.971, -5.77], [0.0021, -0.0013, 1]],
]
X = noise((45, 67, 3), "u1")


def difference(a, b):
    assert (a.shape, a.dtype) == (b.shape, b.dtype)
    return np.abs(a.astype("f8") - b)


@pytest.mark.parametrize("interpolation", FILTERS)
@pytest.mark.parametrize("border", BORDERS)
def test_warp_perspective(border, interpolation):
    flags, value = FILTERS[interpolation] | cv2.WARP_INVERSE_MAP, (9, 80, 200)
    for m in np.array(MATRICES, "f4"):
        for x, most in (X, 1), (X.astype("f4"), 0.255):
            ours = weft.warp(x, m, (54, 130), "nhwc", border, value, interpolation)
            theirs = cv2.warpPerspective(x, m, (130, 54), None, flags, BORDERS[border], value)
            # At a tie, either neighbour is the nearest.
            assert np.mean(difference(ours, theirs) > most) <= 0.002 * (interpolation == "nearest")


def test_transparent_differs_only_at_the_rim():
    m, ours = np.array(MATRICES[2], "f4"), np.full((60, 130, 3), 7, "u1")
    flags, theirs = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, ours.copy()
    weft.warp(X, m, (60, 130), border="transparent", out=ours)
    cv2.warpPerspective(X, m, (130, 60), theirs, flags, cv2.BORDER_TRANSPARENT)
    covered = weft.warp(np.ones(X.shape, "f4"), m, (60, 130))
    assert difference(ours, theirs)[(covered == 0) | (covered == 1)].max() <= 1


@pytest.mark.parametrize("size", [(20, 31), (100, 150)])
@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
def test_resize(interpolation, size):
    x = X.astype("f4")
    theirs = cv2.resize(x, size[::-1], interpolation=FILTERS[interpolation])
    assert difference(weft.resize(x, size, interpolation=interpolation), theirs).max() < 0.255


def test_matrices():
    a = np.array([[0, 0], [99, 0], [99, 49], [0, 49]], "f4")
    b = np.array([[12, 7], [240, 31], [200, 170], [30, 120]], "f4")
    m = weft.matrix_from_points(a, b)
    np.testing.assert_allclose(m, cv2.getPerspectiveTransform(a, b), rtol=1e-5)
    np.testing.assert_allclose(weft.invert(m), np.linalg.inv(m), rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "code"), [("nv12", cv2.COLOR_YUV2RGB_NV12), ("nv21", cv2.COLOR_YUV2RGB_NV21)]
)
def test_colours_agree_where_chroma_is_flat(name, code):
    frame = noise((12, 40), "u1").clip(16, 235)
    luma, chroma = frame[:8], frame[8:].reshape(4, 20, 2)
    chroma[:] = 90, 200
    ours = weft.warp((luma, chroma), np.eye(3), (8, 40), format=name)
    assert difference(ours, cv2.cvtColor(frame, code)).max() <= 1


def test_the_example_straightens_a_photo(tmp_path):
    program = BUILD / "examples/straighten"
    if not program.exists():
        pytest.skip("the examples were built without stb")
    photo, out = tmp_path / "photo.png", tmp_path / "out.png"
    cv2.imwrite(str(photo), X)
    run(program, photo, out, "10,5", "50,5", "45,35", "15,35")
    m = cv2.getPerspectiveTransform(
        np.float32([[10, 5], [50, 5], [45, 35], [15, 35]]),
        np.float32([[0, 0], [40, 0], [40, 30], [0, 30]]),
    )
    expected = cv2.warpPerspective(X, m, (41, 31), flags=cv2.INTER_CUBIC)
    assert difference(cv2.imread(str(out)), expected).max() <= 1

    square = "0,0", "9,0", "9,9", "0,9"
    assert "Usage" in run(program, photo, status=2)
    assert "a corner is X,Y" in run(program, photo, out, "0", *square[1:], status=1)
    assert "too far apart" in run(program, photo, out, "1e9,0", *square[1:], status=1)
    assert "lie on a line" in run(program, photo, out, "9,4", *square[1:], status=1)
    assert "not finite" in run(program, photo, out, "nan,0", *square[1:], status=1)
    assert "absent.png" in run(program, tmp_path / "absent.png", out, *square, status=1)
    assert "cannot write" in run(program, photo, tmp_path, *square, status=1)
