"""Warps in manifests and recordings."""

import json

import numpy as np
import pytest
import weft
from harness import ROOT, explained, noise, refusal, run, write

WARPS = ROOT / "tests/c/warps.lua"
SOURCE = 'dtype = "u8", shape = { 1, 8, 8, 3 }'


def test_check_tries_every_tier_without_warnings():
    report = run("weft", "check", WARPS, env={"CFLAGS": "-Wall -Wextra -Wpedantic -Werror"})
    rows = [line.split() for line in report.splitlines()]
    assert ["to_tensor", "exact", "portable", "ok"] in rows
    assert ["any_size", "family", "portable", "ok"] in rows
    assert ["crops:2", "exact", "portable", "ok"] in rows


def test_explain():
    kernels = {name: entry["kernels"] for name, entry in explained(WARPS).items()}
    assert kernels["any_size"][0]["signature"] == (
        "warp u8:nhwc:?:?:3 u8:nhwc:20:?:3 wrap:linear:unclipped plain:bt601:limited"
    )
    assert [kernel["nodes"] for kernel in kernels["crops"]] == [["images"], ["warped"], ["y"]]
    assert "tiles of" in run("weft", "explain", WARPS)


def test_a_recorded_call_finds_its_exact_kernel(tmp_path):
    x, m = noise((53, 71, 3), "u1"), [[0.9, -0.3, 14], [0.3, 0.9, -2], [0.001, 0, 1]]
    options = {"channels": [2, 0], "out_dtype": "f32", "out_layout": "nchw", "border": "reflect"}
    stock = weft.warp(x, m, (33, 70), **options)
    assert weft.last_kernel().tier == "stock"
    signature = weft.last_kernel().signature
    recording = write(tmp_path / "run.txt", signature.replace(" ", "\t"))
    (result,) = json.loads(run("weft", "bench", recording, "--json"))
    assert (result["signature"], result["bytes"], result["right"]) == (
        signature,
        stock.nbytes,
        True,
    )

    family = write(
        tmp_path / "k.lua",
        'return { grey = warp { dtype = "s8", shape = { 1, "?", "?", 1 }, size = { 3, 17 } } }',
    )
    # Optimising for each instruction set would be half of this test. The sweep runs that code.
    run("weft", "build", recording, family, "-o", tmp_path / "k.so", env={"CFLAGS": "-O0"})
    weft.load(tmp_path / "k.so")
    np.testing.assert_allclose(weft.warp(x, m, (33, 70), **options), stock, atol=0.51)
    assert weft.last_kernel().tier == "exact"
    grey = x[..., 0].view("i1")
    assert np.array_equal(weft.warp(grey, np.eye(3), (3, 17)), grey[:3, :17])
    assert weft.last_kernel()[:2] == ("grey", "family")


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("warp u8:nhwc:8:8:3", "run.txt:1: a warp's signature is wrong at field 6"),
        ("warp f64:nhwc:8:8:3 u8:nhwc:8:8:3 edge:cubic:clipped plain:bt601:full", "must be f32"),
    ],
)
def test_bad_recordings(line, text, tmp_path):
    assert text in refusal("explain", write(tmp_path / "run.txt", line))


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        (SOURCE, "size is missing"),
        (SOURCE + ", size = { 4 }", "size has 1 numbers, not 2"),
        (SOURCE + ", size = { 4, -4 }", "the output's width is -4"),
        (SOURCE + ", size = { 4, 4 }, interpolation = 'area'", "one of linear, nearest, cubic"),
        (SOURCE + ", size = { 4, 4 }, channels = { 3 }", "names channel 3"),
        (SOURCE + ", size = { 4, 4 }, channels = {}", "channels is empty"),
        (SOURCE + ", size = { 4, 4 }, value = 256", "u8 cannot hold value 256"),
        (SOURCE + ", size = { 4, 4 }, window = { 2, 2, 3, 3 }", "window does not lie inside"),
        (SOURCE + ", size = { 4, 4 }, format = 'nv12'", "luma of nv12"),
        (SOURCE + ", size = { 4, 4 }, strides = { 0, 32, 3, 1 }", "arguments of each run"),
        ("dtype = 'u8', shape = { 0, 8, 8, 3 }, size = { 4, 4 }", "image is empty"),
        ("dtype = 'u8', shape = { 1, 8, 8, '?' }, size = { 4, 4 }", "channels cannot be"),
        ("from = 'x', to = 'y', size = { 4, '?' }", "a graph needs fixed sizes"),
    ],
)
def test_bad_entries(keys, text, tmp_path):
    message = refusal("explain", write(tmp_path / "k.lua", f"return {{\nw = warp {{ {keys} }} }}"))
    assert "k.lua:2: " in message
    assert text in message
