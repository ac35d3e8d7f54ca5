"""Seeded arrays, and ways to run the command."""

import gc
import json
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
TRANSPOSE = 'permute { dtype = "f32", shape = { 24, 40 }, perm = { 1, 0 } }'
ONE_TURN = f"return {{ turn = {TRANSPOSE} }}"
CAMERA = ROOT / "examples/camera.lua"

FULL = bool(os.environ.get("WEFT_FULL"))
slow = pytest.mark.skipif(not FULL, reason="set WEFT_FULL=1 to run it")


def noise(shape, dtype=np.float32, seed=0):
    """Random bits, so floats include NaNs with payloads."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    bits = np.random.default_rng(seed).integers(0, 256, size, np.uint8)
    return (bits & 1 if np.dtype(dtype) == bool else bits).view(dtype).reshape(shape)


def assert_same_bits(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    same = actual.tobytes() == expected.tobytes()
    assert same, f"{actual!r} is not {expected!r}"


def assert_no_leak(calls, watched, rounds):
    """Once caches are warm, `calls` keeps no memory and no reference to what is `watched`."""
    # CPython keeps the names of a few thousand recent attribute lookups.
    clear_caches = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache

    def footprint(times):
        for _ in range(times):
            calls()
        gc.collect()
        clear_caches()
        counts = [sys.getrefcount(item) for item in watched]
        return counts, sys.getallocatedblocks(), tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        counts, blocks, size = footprint(rounds // 5)
        later_counts, later_blocks, later_size = footprint(rounds)
    finally:
        tracemalloc.stop()
    assert later_counts == counts, f"references went from {counts} to {later_counts}"
    assert later_blocks - blocks < rounds / 2, f"{later_blocks - blocks} more blocks"
    assert later_size - size < 16 * rounds, f"{later_size - size} more bytes"


def run(*command, status=0, cwd=None, env=None):
    result = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stderr if status else result.stdout


def refusal(*arguments, **options):
    """What `weft` says when it fails, which must be a message and not a traceback."""
    message = run("weft", *arguments, status=1, **options)
    assert "internal error" not in message
    return message


def explained(*arguments):
    """The entries of `weft explain --json`, by name."""
    entries = json.loads(run("weft", "explain", "--json", *arguments))["entries"]
    return {entry["name"]: entry for entry in entries}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
