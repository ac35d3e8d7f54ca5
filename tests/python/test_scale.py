"""A very large tensor, and very many kernels."""

import os

import numpy as np
import pytest
import weft
from harness import run, slow, write


@slow
def test_a_tensor_of_over_4_gib(tmp_path):
    rows, columns = 65_537, 65_599
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 3 * rows * columns:
        pytest.skip("it needs 13 GB of memory")
    rng = np.random.default_rng(0)
    by_row, by_column = (rng.integers(0, 256, n, np.uint8) for n in (rows, columns))
    x, out = np.add.outer(by_row, by_column), np.empty((columns, rows), "u1")

    def assert_sums(found, first, second):
        for start in range(0, len(first), 64):
            part = slice(start, start + 64)
            assert np.array_equal(found[part], np.add.outer(first[part], second)), start
        found.fill(0)

    assert_sums(weft.permute(x, (1, 0), out=out, threads=2), by_column, by_row)
    flat = out.reshape(x.shape)
    assert_sums(weft.reshape(x, x.shape, out=flat), by_row, by_column)
    wrapped = weft.pad(x, (1, 1), (-1, -1), "wrap", out=flat)
    assert_sums(wrapped, *(np.pad(line[:-1], (1, 0), "wrap") for line in (by_row, by_column)))
    entry = f'permute {{ dtype = "u8", shape = {{ {rows}, {columns} }}, perm = {{ 1, 0 }} }}'
    manifest = write(tmp_path / "k.lua", f"return {{ huge = {entry} }}")
    run("weft", "build", manifest, "-o", tmp_path / "k.so")
    weft.load(tmp_path / "k.so")
    assert_sums(weft.permute(x, (1, 0), out=out), by_column, by_row)
    assert weft.last_kernel().name == "huge"


MANY = """
local entries = {}
for i = 1, %d // 4 do
  local h, w = 8 + i %% 37, 8 + i // 37
  entries["turn" .. i] = permute { dtype = "f32", shape = { 2, h, w }, perm = { 0, 2, 1 } }
  entries["planar" .. i] = permute { dtype = "u8", shape = { i + 40, 3 }, perm = { 1, 0 } }
  entries["up" .. i] = depth_to_space { dtype = "f16", shape = { 1, 8, h, w }, block = 2 }
  entries["rim" .. i] = pad { dtype = "s8", shape = { h, w }, before = { 1, 1 }, after = { 1, 1 } }
end
return entries"""


@slow
def test_memory_and_output_grow_in_proportion_up_to_2000_kernels(tmp_path):
    def cost(count):
        manifest, out = write(tmp_path / "k.lua", MANY % count), tmp_path / str(count)
        pid = os.posix_spawnp("weft", ["weft", "gen", manifest, "-o", out], os.environ)
        _, status, usage = os.wait4(pid, 0)
        assert status == 0
        assert (out / "k.h").read_text().count("weft_status weft_k_") == count
        return np.array([usage.ru_maxrss, sum(path.stat().st_size for path in out.iterdir())])

    assert (cost(2000) < 5 * cost(500)).all()
