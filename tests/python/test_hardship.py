"""Full disks, scarce memory, interrupts and rival builds."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import CAMERA, ONE_TURN, contents, run, slow, write


@pytest.fixture
def manifest(tmp_path):
    return write(tmp_path / "mes données/k.lua", ONE_TURN)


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
    script = f'#!/bin/sh\n: >"$0.ran"\nkill -s {name} $PPID\nexec sleep 99\n'
    compiler = write(tmp_path / "cc", script)
    compiler.chmod(0o755)
    env = os.environ | {"CC": str(compiler), "TMPDIR": str(manifest.parent)}
    ended = subprocess.run(["weft", *words], cwd=manifest.parent, env=env, check=False)
    assert ended.returncode != 0
    assert (tmp_path / "cc.ran").exists()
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
