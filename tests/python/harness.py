"""Seeded arrays, and ways to run the command."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
TRANSPOSE = 'permute { dtype = "f32", shape = { 24, 40 }, perm = { 1, 0 } }'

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


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
