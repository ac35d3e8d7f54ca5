"""The module as a Python citizen: errors, references, threads and loaded libraries."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
import weft
from harness import TRANSPOSE, assert_no_leak, assert_same_bits, noise, run, write

X = np.arange(6, dtype="u1").reshape(2, 3)
READ_ONLY = np.broadcast_to(X.T.copy(), (3, 2))

BAD_CALLS = [
    (ValueError, "perm repeats axis 0", lambda: weft.permute(X, (0, 0))),
    (ValueError, "perm has 17 numbers", lambda: weft.permute(X, range(17))),
    (ValueError, "has 17 axes", lambda: weft.permute(np.zeros((1,) * 17), ())),
    (ValueError, "overflows 64 bits", lambda: weft.tile(X, (1, 2**64))),
    (ValueError, "overflows", lambda: weft.tile(X, (2**40, 2**40))),
    (ValueError, "one of dcr, crd", lambda: weft.depth_to_space(X, 2, "DCR")),
    (ValueError, "one of dcr, crd", lambda: weft.depth_to_space(X, 2, "dcr\0x")),
    (ValueError, "mode must be", lambda: weft.pad(X, (0, 0), (0, 0), "transparent")),
    (ValueError, "cannot hold value 256", lambda: weft.pad(X, (0, 1), (0, 1), value=256)),
    (ValueError, "cannot hold", lambda: weft.pad(X, (0, 1), (0, 1), value=10**400)),
    (ValueError, "cannot hold", lambda: weft.pad(np.zeros(1, "u8"), [1], [1], value=-1)),
    (ValueError, "cannot hold", lambda: weft.pad(np.zeros(1, ">i2"), [1], [1], value=1.5)),
    (ValueError, "cannot hold", lambda: weft.pad(np.zeros(1, ">f2"), [1], [1], value=1e9)),
    (ValueError, "has shape", lambda: weft.permute(X, (1, 0), out=np.empty_like(X))),
    (ValueError, "read-only", lambda: weft.permute(X, (1, 0), out=READ_ONLY)),
    (ValueError, "overlap", lambda: weft.permute(X, (1, 0), out=X.reshape(3, 2))),
    (ValueError, "overlap", lambda: weft.concat([X], out=X)),
    (ValueError, "parts", lambda: weft.concat([])),
    (ValueError, "differs from the first", lambda: weft.concat([X, X.T])),
    (ValueError, "axis is 2", lambda: weft.concat([X, X], 2)),
    (ValueError, "does not divide", lambda: weft.split(X, 2, 1)),
    (ValueError, "do not add up", lambda: weft.split(X, [1, 1], 1)),
    (ValueError, "parts", lambda: weft.split(X, 0)),
    (ValueError, "out must hold 2", lambda: weft.split(X, 2, out=[X])),
    (TypeError, "needs argument 'perm'", lambda: weft.permute(X)),
    (TypeError, "at most 2 positional", lambda: weft.permute(X, (1, 0), X)),
    (TypeError, "unexpected argument 'axes'", lambda: weft.permute(X, axes=(1, 0))),
    (TypeError, "second value", lambda: weft.permute(X, (1, 0), x=X)),
    (TypeError, "perm must be a sequence", lambda: weft.permute(X, None)),
    (TypeError, "start must be a sequence", lambda: weft.slice(X, 0, (1, 1))),
    (TypeError, "perm must be whole", lambda: weft.permute(X, (1.0, 0))),
    (TypeError, "mode must be a string", lambda: weft.pad(X, (0, 0), (0, 0), 0)),
    (TypeError, "real number", lambda: weft.pad(X, (0, 0), (0, 0), value="1")),
    (TypeError, "not object", lambda: weft.permute(X.astype(object), (1, 0))),
    (TypeError, "not complex128", lambda: weft.permute(X.astype(complex), (1, 0))),
    (TypeError, "out must be an array", lambda: weft.permute(X, (1, 0), out=[])),
    (TypeError, "must be uint8", lambda: weft.permute(X, (1, 0), out=np.empty((3, 2), "i1"))),
    (TypeError, "must be uint8", lambda: weft.concat([X, X.astype("i1")])),
]


@pytest.mark.parametrize(("kind", "text", "call"), BAD_CALLS)
def test_bad_arguments(kind, text, call):
    with pytest.raises(kind, match=text):
        call()
    assert X.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_calls_leak_nothing():
    out, perm, swapped = np.empty((3, 2), "u1"), [1, 0], X.astype(">i2")

    def call_everything():
        weft.permute(X, perm, out=out)
        weft.pad(swapped, perm, perm, value=300)
        weft.slice(X, [None, 1], [None, None])
        weft.concat(weft.split(X, [1, 2], 1) * 20, 1)
        weft.last_kernel()
        graph = weft.Graph()
        turned = weft.permute(graph.input((2, 3), "u1", scale=0.5), perm)
        program = graph.compile(weft.pad(turned, perm, perm), graph.constant(X), fuse=False)
        assert program(X) and program.kernels and program.quantisation
        for kind, _, call in BAD_CALLS:
            with suppress(kind):
                call()

    assert_no_leak(call_everything, [X, out, perm, swapped.dtype, READ_ONLY], rounds=1000)


def test_large_work_releases_the_gil():
    x, gate, seen = noise((1024, 1024)), threading.Event(), []
    other = threading.Thread(target=lambda: seen.append(gate.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now the other thread runs only if this one lets it.
    try:
        out = np.empty_like(x)
        other.start()
        gate.set()
        assert any(weft.permute(x, (1, 0), out=out) is out and seen for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_share_plans_while_others_evict_them():
    graph = weft.Graph()
    turned = weft.permute(graph.input((200, 300), "f4"), (1, 0))
    program = graph.compile(weft.tile(turned, (1, 2)), fuse=False)

    def work(seed):
        x = noise((200, 300), seed=seed)
        for n in range(1, 100):
            assert_same_bits(weft.permute(x, (1, 0)), x.T)
            assert_same_bits(program(x), np.tile(x.T, (1, 2)))
            for rows in range(10):
                weft.tile(x[:rows, :n], (1, seed))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_load_finds_exact_and_family_kernels(tmp_path, monkeypatch):
    keys = 'permute { dtype = "f16", shape = { "?", 768 }, perm = { 1, 0 } }'
    manifest = write(tmp_path / "k.lua", f"return {{ turn = {TRANSPOSE}, keys = {keys} }}")
    run("weft", "build", manifest, "-o", tmp_path / "k.so")
    x, open_x = noise((24, 40)), noise((128, 768), "f2")
    weft.permute(x, (1, 0))
    assert weft.last_kernel().tier == "stock"
    monkeypatch.chdir(tmp_path)
    weft.load("k.so")
    weft.load(tmp_path / "k.so")
    assert_same_bits(weft.permute(x, (1, 0)), x.T)
    name, tier, _, signature = weft.last_kernel()
    assert (name, tier, signature) == ("turn", "exact", "move 4 40:4:96 24:160:4")
    assert_same_bits(weft.permute(open_x, (1, 0)), open_x.T)
    assert weft.last_kernel()[:2] == ("keys", "family")


def test_load_refuses_other_files(tmp_path):
    with pytest.raises(FileNotFoundError):
        weft.load(tmp_path / "absent.so")
    for path in write(tmp_path / "text.so", "text"), weft._weft.__file__:
        with pytest.raises(ValueError, match="not a library from `weft build`"):
            weft.load(path)
