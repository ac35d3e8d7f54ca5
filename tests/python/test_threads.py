"""The keyword `threads`: the same bits, on every path, and after a fork."""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import weft
from harness import assert_same_bits, noise, run

X = noise((2, 8, 300, 260))
FRAME = noise((540, 960, 3), "u1")
NV12 = noise((540, 960), "u1"), noise((270, 480, 2), "u1")
TILT = np.array([[0.9, 0.2, -30], [-0.1, 1.1, 20], [1e-4, 2e-4, 1]], "f4")
SIZE = 501, 903

CAN_THREAD = len(os.sched_getaffinity(0)) > 1 and b"omp_" in Path(weft._weft.__file__).read_bytes()


def program(**options):
    graph = weft.Graph()
    warped = weft.warp(graph.input((1, *FRAME.shape), "u1"), TILT, SIZE, out_dtype="f32")
    return graph.compile(weft.permute(warped, (0, 3, 1, 2)))(FRAME[None], **options)


CALLS = {
    "permute": partial(weft.permute, X, (0, 2, 3, 1)),
    "depth_to_space": partial(weft.depth_to_space, X, 2),
    "space_to_depth": partial(weft.space_to_depth, X, 2),
    "tile": partial(weft.tile, X, (1, 1, 1, 2)),
    "pad": partial(weft.pad, X, (0, 0, 3, 3), (0, 0, 3, 3), "reflect"),
    "reshape": partial(weft.reshape, X, (-1,)),
    "expand": partial(weft.expand, X[:, :1], X.shape),
    "slice": partial(weft.slice, X, [None] * 4, [None] * 4, (1, 1, 1, -1)),
    "concat": partial(weft.concat, [X, X], 1),
    "split": lambda **options: np.stack(weft.split(X, 2, 1, **options)),
    "warp": partial(weft.warp, FRAME, TILT, SIZE),
    "cubic": partial(weft.warp, FRAME, TILT, SIZE, interpolation="cubic", border="wrap"),
    "crops": partial(weft.warp, FRAME, [TILT * [1, n, 1] for n in range(99)], (60, 60)),
    "deep": partial(weft.warp, noise((99, 99, 64), "u1"), TILT, (101, 101)),
    "nv12": partial(weft.warp, NV12, TILT, SIZE, format="nv12"),
    "resize": partial(weft.resize, FRAME, SIZE),
    "letterbox": lambda **options: weft.letterbox(NV12, (700, 700), format="nv12", **options)[0],
    "program": program,
}


def thread_count():
    return len(list(Path("/proc/self/task").iterdir()))


@pytest.mark.parametrize("name", CALLS)
def test_two_threads_give_the_bits_of_one(name):
    assert_same_bits(CALLS[name](threads=2), CALLS[name]())


@pytest.mark.parametrize("name", CALLS)
def test_bad_counts(name):
    with pytest.raises(ValueError, match="threads must be 1 or more, not 0"):
        CALLS[name](threads=0)
    with pytest.raises(TypeError, match="threads must be whole"):
        CALLS[name](threads=1.5)


def test_any_large_count_will_do():
    assert_same_bits(CALLS["warp"](threads=2**40), CALLS["warp"](threads=None))


def test_a_graph_takes_its_threads_when_it_runs():
    x = weft.Graph().input((1, 2, 2, 1), "u1")
    for call in partial(weft.reshape, x, [4]), partial(weft.split, x, 1):
        with pytest.raises(TypeError, match="takes no out, threads or device"):
            call(threads=2)


def fork_for_each_call():
    """Each child starts with one thread, though its parent has just used two."""
    for name, call in CALLS.items():
        expected = call(threads=2)
        if os.fork() == 0:
            same = call(threads=2).tobytes() == expected.tobytes()
            os._exit(not same or (thread_count() > 1) != CAN_THREAD)
        assert os.wait()[1] == 0, name
    print("done")


def test_every_path_uses_threads_even_in_a_forked_child():
    script = "import test_threads; test_threads.fork_for_each_call()"
    assert run("timeout", 120, sys.executable, "-c", script, cwd=Path(__file__).parent) == "done\n"
