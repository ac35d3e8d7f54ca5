"""Full disks, scarce memory, rival builds, old CPUs, strict compilers and great sizes."""

import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import weft
from harness import CAMERA, FULL, ONE_TURN, contents, run, slow, write
from products import BUILD


@pytest.fixture
def manifest(tmp_path):
    return write(tmp_path / "mes données/k.lua", ONE_TURN)


@pytest.fixture
def build_folder():
    if not (BUILD / "compile_commands.json").exists():
        pytest.skip("weft is not in the folder of the preset release")
    return BUILD


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


@pytest.mark.parametrize("verb", ["gen", "build"])
def test_a_full_disk_leaves_earlier_output_whole(verb, manifest):
    """A cap on the size of files fails a write part-way, as a full disk does."""
    out = manifest.with_name("sortie é")
    command = "weft", verb, manifest, "-o", out if verb == "gen" else out / "k.so"
    run(*command, "--target", "portable")
    before = contents(out)
    write(manifest, manifest.read_text().replace("24", "25"))
    message = run("sh", "-c", 'trap "" XFSZ; ulimit -f 3; exec "$@"', "-", *command, status=1)
    assert message.startswith("weft: cannot write ")
    assert "File too large" in message
    assert contents(out) == before


@pytest.mark.parametrize("words", [["build", "k.lua", "-o", "k.so"], ["check", "k.lua"]])
@pytest.mark.parametrize("name", ["INT", "TERM"])
def test_an_interrupt_leaves_no_scratch_folder(words, name, manifest, tmp_path):
    compiler = write(tmp_path / "cc", f"#!/bin/sh\nkill -s {name} $PPID\nexec sleep 99\n")
    compiler.chmod(0o755)
    env = os.environ | {"CC": str(compiler), "TMPDIR": str(manifest.parent)}
    ended = subprocess.run(["weft", *words], cwd=manifest.parent, env=env, check=False)
    assert ended.returncode != 0
    assert list(manifest.parent.iterdir()) == [manifest]


def test_a_report_that_cannot_be_written_is_an_error(manifest):
    script = 'weft explain "$0" >/dev/full'
    assert "cannot write to standard output" in run("sh", "-c", script, manifest, status=1)


def test_builds_at_once_agree_and_leave_nothing_behind(manifest):
    def make(folder):
        run("weft", "gen", manifest, "-o", folder)
        run("weft", "build", manifest, "--target", "portable", "-o", folder / "k.so")

    alone, shared = manifest.with_name("alone"), manifest.with_name("new") / "shared"
    make(alone)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(make, [shared] * 3))
    assert contents(shared) == contents(alone)


@slow
def test_the_command_says_when_memory_runs_out(tmp_path):
    run("weft", "gen", CAMERA, "-o", tmp_path / "whole")
    refusals = 0
    for kilobytes in range(4000, 64000, 100):
        out = tmp_path / str(kilobytes)
        command = ["prlimit", f"--as={kilobytes << 10}", "weft", "gen", CAMERA, "-o", out]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            break
        if result.returncode == 127:  # the system's loader ran out first
            continue
        assert (result.returncode, "memory" in result.stderr) == (1, True), result.stderr
        assert not out.exists() or not contents(out)
        refusals += 1
    assert refusals > 5
    assert contents(out) == contents(tmp_path / "whole")


def test_the_module_survives_each_failed_allocation():
    pytest.importorskip("_testcapi")
    script = """
import itertools, _testcapi, numpy as np, weft
x, matrix, graph = np.ones((1, 2, 2, 3), "u1"), np.eye(3, dtype="f4"), weft.Graph()
described = graph._describe((weft.reshape(graph.input(x.shape, "u1", scale=2), [-1]),))
program = weft.Program(*described, True)
for call in (
    lambda: weft.slice(x, [None] * 4, [None] * 4),
    lambda: weft.concat(weft.split(x, [1, 2], 3), 3),
    lambda: weft.warp(x, matrix, (2, 2), index=[0], channels=[2, 1, 0], out_dtype="f32"),
    lambda: weft.Program(*described, True)(x),
    lambda: program.quantisation and program.kernels and x,
):
    for failing in itertools.count():
        _testcapi.set_nomemory(failing, failing + 1)
        try:
            result = call()
        except MemoryError:
            continue
        finally:
            _testcapi.remove_mem_hooks()
        assert result.sum() == 12
        if failing > 200:
            break
print("done")"""
    assert run(sys.executable, "-c", script) == "done\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it emulates this architecture")
@pytest.mark.parametrize("cpu", ["core2duo", pytest.param("SandyBridge", marks=slow)])
def test_a_cpu_without_avx2_runs_portable_kernels(cpu, build_folder):
    need("qemu-x86_64")
    emulated = "qemu-x86_64", "-cpu", cpu
    planar = run(*emulated, build_folder / "examples/planar")
    assert planar.split("\n")[:2] == [
        "green at (20, 10) is 7",
        "the plan runs exact kernel to_planar on portable",
    ]
    assert run(*emulated, build_folder / "examples/recorded").count("kernel for") == 3
    if FULL:
        assert ", 0 failed" in run(*emulated, build_folder / "tests/sweep", "portable", 300)


@slow
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_no_compiler_warns(compiler, build_folder):
    """Clang warns before it optimises, and GCC while it does."""
    need(compiler)
    extra = ["-Werror", "-o", os.devnull, *["-fsyntax-only"] * (compiler == "clang")]

    def check(unit):
        words = shlex.split(unit["command"])
        del words[words.index("-o") : words.index("-o") + 2]
        return run(compiler, *words[1:], *extra, cwd=unit["directory"])

    units = json.loads((build_folder / "compile_commands.json").read_text())
    units = [unit for unit in units if unit["file"].endswith(".c")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        assert set(pool.map(check, units)) == {""}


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
