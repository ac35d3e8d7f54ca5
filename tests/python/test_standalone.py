"""weft gen --standalone: one source and one header, for firmware."""

import ctypes
import platform
import shutil

import numpy as np
import pytest
import weft
from harness import ROOT, TRANSPOSE, assert_same_bits, contents, noise, refusal, run, slow, write
from products import symbols

STRICT = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
MOST_BYTES = 8 << 10

# Each entry, its input's shape and type, and what it computes.
MOVES = {
    "planes": (
        'permute { dtype = "u8", shape = { 1080, 1920, 3 }, perm = { 2, 0, 1 } }',
        ((1080, 1920, 3), np.uint8),
        lambda x: x.transpose(2, 0, 1),
    ),
    "transpose": (TRANSPOSE, ((24, 40), np.float32), np.transpose),
    "upscale": (
        'depth_to_space { dtype = "f16", shape = { 1, 12, 45, 80 }, block = 2, mode = "crd" }',
        ((1, 12, 45, 80), np.float16),
        lambda x: x.reshape(3, 2, 2, 45, 80).transpose(0, 3, 1, 4, 2).reshape(1, 3, 90, 160),
    ),
    "rim": (
        'pad { dtype = "s8", shape = { 512, 14, 14 }, before = { 0, 1, 1 }, after = { 0, 1, 1 },'
        " value = -128 }",
        ((512, 14, 14), np.int8),
        lambda x: np.pad(x, [(0, 0), (1, 1), (1, 1)], constant_values=-128),
    ),
    "mirror": (
        'pad { dtype = "f32", shape = { 3, 90, 90 }, before = { 0, 3, 3 }, after = { 0, 3, 3 },'
        ' mode = "reflect" }',
        ((3, 90, 90), np.float32),
        lambda x: np.pad(x, [(0, 0), (3, 3), (3, 3)], "reflect"),
    ),
    "tiled": (
        'tile { dtype = "u16", shape = { 5, 7 }, repeats = { 3, 4 } }',
        ((5, 7), np.uint16),
        lambda x: np.tile(x, (3, 4)),
    ),
}

# Its two transposes cut across each other, so they stay apart and need the arena.
GRAPH = """graph {
  input { name = "x", dtype = "u8", shape = { 4, 6 } },
  permute { from = "x", to = "a", perm = { 1, 0 } },
  reshape { from = "a", to = "b", out_shape = { 4, 6 } },
  permute { from = "b", to = "y", perm = { 1, 0 } },
  output "y",
}"""

WARPS = """return {
  tensor = warp { dtype = "u8", shape = { 1, 60, 80, 3 }, size = { 32, 48 }, out_dtype = "f32",
                  out_layout = "nchw", scale = 0.5, channels = { 2, 1, 0 }, value = 9 },
  any = warp { dtype = "u8", shape = { 1, "?", "?", 1 }, size = { 20, "?" }, border = "wrap" },
}"""

TILTED = np.float32([[1.4, 0.3, -4], [-0.2, 1.6, 3], [0.001, 0.002, 1]])
SCALED = np.float32([[1.5, 0, 0.25], [0, 1.75, -2], [0, 0, 1]])


def manifest(**entries):
    return "return {\n" + "".join(f"{name} = {entry},\n" for name, entry in entries.items()) + "}"


def generate(folder, text, *options, name="board"):
    run("weft", "gen", write(folder / f"{name}.lua", text), "--standalone", *options, "-o", folder)
    return folder / f"{name}.c"


def load(source, *flags):
    shared = source.with_suffix(".so")
    run("cc", *STRICT, "-O1", "-fPIC", "-shared", *flags, source, "-o", shared, "-lm")
    return ctypes.CDLL(str(shared))


def address(array):
    return ctypes.c_void_p(array.ctypes.data)


def warp_args(*arrays):
    """A weft_warp_args that starts with these, and has zeros for the rest."""
    return (ctypes.c_void_p * 64)(*map(address, arrays))


@pytest.fixture(params=["portable", "avx2"])
def isa(request):
    """The options of weft and of the compiler for one instruction set."""
    if request.param == "portable":
        return [], []
    weft.permute(np.zeros((64, 64), np.float32), (1, 0))
    if not weft.last_kernel().isa.startswith("avx"):
        pytest.skip("this CPU lacks AVX2")
    return ["--target", "avx2", "--target", "neon"], ["-mavx2", "-mfma", "-mf16c"]


def test_moves_and_graphs_are_right(isa, tmp_path):
    entries = {name: entry for name, (entry, _, _) in MOVES.items()}
    library = load(generate(tmp_path, manifest(twice=GRAPH, **entries), *isa[0]), *isa[1])
    assert ("%ymm" in run("objdump", "-d", tmp_path / "board.so")) == bool(isa[0])
    for name, (_, layout, reference) in MOVES.items():
        x, function = noise(*layout), getattr(library, f"weft_board_{name}")
        out = np.zeros(reference(x).shape, x.dtype)
        assert function(address(x), address(out)) == 0
        assert_same_bits(out, reference(x))
        assert function(None, address(out)) == 1
        assert function(address(out), address(out)) == 2

    assert "weft_board_twice_arena_size 0" not in (tmp_path / "board.h").read_text()
    x, out, arena = noise((4, 6), np.uint8), np.zeros((6, 4), np.uint8), np.zeros(4096, np.uint8)
    assert library.weft_board_twice(address(x), address(out), address(arena)) == 0
    assert_same_bits(out, x.T.reshape(4, 6).T)


def test_warps_match_the_runtime(isa, tmp_path):
    library = load(generate(tmp_path, WARPS, *isa[0]), *isa[1])
    needed = {name.split("@")[0] for name in symbols(tmp_path / "board.so", "-Du")}
    assert not [name for name in needed if "alloc" in name or "printf" in name or "weft" in name]
    frame, grey = noise((1, 60, 80, 3), np.uint8), noise((1, 17, 23, 1), np.uint8)
    for matrix in TILTED, SCALED:
        out = np.zeros((1, 3, 32, 48), np.float32)
        assert library.weft_board_tensor(warp_args(frame, out, matrix)) == 0
        store = {"out_dtype": "f32", "out_layout": "nchw", "scale": 0.5, "channels": (2, 1, 0)}
        expected = weft.warp(frame, matrix, (32, 48), value=9, **store)
        np.testing.assert_allclose(out, expected, atol=0.5)

        out, sides = np.zeros((1, 20, 31, 1), np.uint8), map(ctypes.c_int64, (17, 23, 31))
        assert library.weft_board_any(warp_args(grey, out, matrix), *sides) == 0
        expected = weft.warp(grey, matrix, (20, 31), border="wrap")
        np.testing.assert_allclose(out.astype(int), expected, atol=1)
    assert library.weft_board_tensor(warp_args(frame, out)) == 1


@pytest.mark.parametrize("name", MOVES)
def test_one_kernel_is_small_and_needs_no_library(name, tmp_path):
    source, binary = generate(tmp_path, manifest(only=MOVES[name][0])), tmp_path / "board.o"
    assert set(contents(tmp_path)) == {"board.lua", "board.c", "board.h"}
    headers = run("cc", "-print-file-name=include").strip()
    bare = ["-ffreestanding", "-fno-stack-protector", "-nostdinc", "-isystem", headers]
    run("cc", *STRICT, *bare, "-O2", "-c", source, "-o", binary)
    assert symbols(binary, "--extern-only") - {"memcpy", "memset"} == {"weft_board_only"}
    assert source.stat().st_size < MOST_BYTES
    assert binary.stat().st_size < MOST_BYTES


@pytest.mark.parametrize("first", ["", "#include <weft/warp.h>"])
def test_headers_share_a_file(first, tmp_path):
    generate(tmp_path, manifest(only=TRANSPOSE), name="moves")
    generate(tmp_path, WARPS, name="warps")
    source = write(tmp_path / "user", first + '\n#include "moves.h"\n#include "warps.h"' * 2 + "\n")
    flags = [*STRICT[1:], "-fsyntax-only", f"-I{ROOT}/runtime/include", source]
    assert run("cc", "-x", "c", "-std=c11", *flags) == ""
    assert run("c++", "-x", "c++", "-std=c++11", *flags) == ""


@slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names compilers for x86-64 hosts")
@pytest.mark.parametrize(
    "compiler",
    [
        "cc -O2",
        "cc -O2 -march=icelake-server",
        "clang -O2 -march=haswell",
        "aarch64-linux-gnu-gcc -O2",
    ],
)
def test_every_kind_of_warp_compiles(compiler, tmp_path):
    if not shutil.which(compiler.split()[0]):
        pytest.skip("that compiler is not installed")
    targets = [f"--target={name}" for name in ("avx2", "avx512", "neon")]
    source = generate(tmp_path, (ROOT / "tests/c/warps.lua").read_text(), *targets)
    run(*compiler.split(), *STRICT, "-c", source, "-o", tmp_path / "board.o")
    offered = symbols(tmp_path / "board.o", "--extern-only", "--defined-only")
    assert "weft_board_from_nv21" in offered
    assert all(name.startswith("weft_board_") for name in offered)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (manifest(open=TRANSPOSE.replace("24", '"?"')), [], 'entry open has a "?"'),
        (manifest(only=TRANSPOSE), ["--target", "cuda"], "does not take --target cuda"),
        (WARPS.replace("any", "job"), ["--name", "start"], "weft_start_job is one that Weft uses"),
    ],
)
def test_a_refusal_writes_nothing(text, options, message, tmp_path):
    source, out = write(tmp_path / "board.lua", text), tmp_path / "out"
    assert message in refusal("gen", source, "--standalone", *options, "-o", out)
    assert not out.exists()
