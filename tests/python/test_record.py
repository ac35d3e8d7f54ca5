"""WEFT_RECORD: what it holds, who may write it at once, and what it is good for."""

import subprocess
import sys

import numpy as np
import pytest
import weft
from harness import ONE_TURN, run, write

X = np.zeros((5, 6), "f4")
TURN = "move 4 6:4:20 5:24:4"


@pytest.fixture
def recording(tmp_path, monkeypatch):
    path = tmp_path / "mon enregistré.txt"
    monkeypatch.setenv("WEFT_RECORD", str(path))
    return path


def plan_a_turn():
    """A graph plans every time, unlike an operator, whose plans are kept."""
    graph = weft.Graph()
    graph.compile(weft.permute(graph.input(X.shape, X.dtype), (1, 0)))


def test_each_problem_is_one_line(recording):
    for _ in range(3):
        plan_a_turn()
    assert recording.read_text() == TURN + "\n"


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (f"# café\r\n{TURN}\r\n", ""),
        ("fill 12", f"\n{TURN}\n"),
        (f"{TURN}0\n# {TURN}\n", f"{TURN}\n"),
        ("#" * 9000 + "\n", f"{TURN}\n"),
    ],
    ids=["windows", "unended", "alike", "long"],
)
def test_an_edited_recording_carries_on(before, added, recording):
    write(recording, before)
    plan_a_turn()
    assert recording.read_bytes().decode() == before + added


@pytest.mark.parametrize(
    ("path", "cause"),
    [("absent/run.txt", "No such file"), (".", "Is a directory"), ("/dev/full", "No space left")],
)
def test_a_file_that_cannot_be_written_fails_the_plan(path, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WEFT_RECORD", path)
    with pytest.raises(OSError, match=f"WEFT_RECORD: cannot write {path}: {cause}"):
        plan_a_turn()
    monkeypatch.setenv("WEFT_RECORD", "")
    plan_a_turn()


def test_a_pipe_takes_the_lines():
    script = "import weft; weft.tile(b'x', ())"
    assert run(sys.executable, "-c", script, env={"WEFT_RECORD": "/dev/stdout"}) == "move 1\n"


def test_processes_share_one_file(recording):
    script = """
import sys, weft
print(flush=True), sys.stdin.read()
for n in range(int(sys.argv[1]), 900, 3):
    weft.tile([True], [n])"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    children = [subprocess.Popen([sys.executable, "-c", script, n], **pipes) for n in "234"]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.close()
    assert [child.wait() for child in children] == [0, 0, 0]
    lines = filter(None, recording.read_text().splitlines())
    assert sorted(lines) == sorted(f"move 1 {n}:0:1" for n in range(2, 900))


def test_a_device_records_too(recording):
    weft.permute(X, (1, 0), device="opencl")
    weft.resize(X, (2, 3), device="opencl")
    turn, resize = recording.read_text().splitlines()
    assert (turn, resize) == (TURN, weft.last_kernel().signature)


def test_a_recording_may_be_named_by_its_date(tmp_path):
    assert "library _2027_01" in run("weft", "explain", write(tmp_path / "2027-01.txt", TURN))


def test_the_command_records_nothing(recording, tmp_path):
    assert ", 0 wrong" in run("weft", "check", write(tmp_path / "k.lua", ONE_TURN))
    assert not recording.exists()


PRODUCT = """
import sys, numpy as np, weft
for path in sys.argv[1:]:
    weft.load(path)
x = np.zeros((1, 8, 6, 3), "u1")
for call in (
    lambda: weft.pad(x[0, ::-1], (1, 0, 0), (0, 2, 0), value=7),
    lambda: weft.concat([x, x], 2),
    lambda: weft.resize(x, (4, 4), interpolation="nearest"),
):
    call()
    print(weft.last_kernel().tier)
graph = weft.Graph()
turned = weft.permute(graph.input(x.shape, x.dtype), (0, 3, 1, 2))
print(*(kernel.tier for kernel in graph.compile(turned, weft.tile(turned, (2, 1, 1, 1))).kernels))
"""


def test_a_recording_gives_python_exact_kernels(recording, tmp_path):
    assert run(sys.executable, "-c", PRODUCT).split() == ["stock"] * 5
    recorded = recording.read_text()
    run("weft", "build", recording, "--target", "portable", "-o", tmp_path / "k.so")
    assert run(sys.executable, "-c", PRODUCT, tmp_path / "k.so").split() == ["exact"] * 5
    assert recording.read_text() == recorded
