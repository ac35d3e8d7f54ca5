"""Draws borders.png, beside this file. It needs the weft module and OpenCV, for the lettering."""

from pathlib import Path

import cv2
import numpy as np
import weft

BORDERS = ("constant", "edge", "reflect", "symmetric", "wrap", "transparent")
# The source is so coarse that one pixel shows, which is all that parts reflect from symmetric.
LETTER = ["r####b", "r.o..b", "r.oo.b", "r.o..b", "rggggb"]
COLOURS = {
    "r": (214, 69, 65),
    "g": (72, 160, 96),
    "b": (60, 110, 200),
    "#": (240, 190, 60),
    "o": (40, 40, 48),
    ".": (250, 246, 236),
}
SIDE, GAP, CAPTION = 200, 12, 30

source = np.array([[COLOURS[mark] for mark in row] for row in LETTER], np.uint8)
matrix = weft.matrix_from_points(
    [[70, 66], [138, 76], [134, 136], [62, 128]],
    [[-0.5, -0.5], [5.5, -0.5], [5.5, 4.5], [-0.5, 4.5]],
)
sheet = np.full((2 * (SIDE + CAPTION) + GAP, 3 * (SIDE + GAP) + GAP, 3), 255, np.uint8)
for i, border in enumerate(BORDERS):
    top, left = GAP + i // 3 * (SIDE + CAPTION), GAP + i % 3 * (SIDE + GAP)
    panel = sheet[top : top + SIDE, left : left + SIDE]
    panel[(np.indices((SIDE, SIDE)) // 10).sum(0) % 2 == 0] = 215
    weft.warp(source, matrix, (SIDE, SIDE), "nhwc", border, 128, "nearest", out=panel)
    cv2.putText(sheet, border, (left, top + SIDE + 19), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0))
path = Path(__file__).with_suffix(".png")
cv2.imwrite(str(path), sheet[..., ::-1], [cv2.IMWRITE_PNG_COMPRESSION, 9])
