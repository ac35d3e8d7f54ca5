"""OpenCL from the command, and the source that it writes for GPUs."""

import json
import os
import re

import pytest
from harness import CAMERA, TRANSPOSE, refusal, run, write

FACE = 'warp { dtype = "u8", shape = { 1, 30, 40, 3 }, size = { 16, 20 } }'


@pytest.fixture
def manifest(tmp_path):
    return write(tmp_path / "k.lua", f"return {{ turn = {TRANSPOSE}, face = {FACE} }}")


def test_the_command_lists_checks_and_times(manifest):
    assert run("weft", "devices").startswith("opencl:0  ")
    assert "2 checks, 0 wrong" in run("weft", "check", manifest, "--device", "opencl:0")
    results = json.loads(run("weft", "bench", manifest, "--device", "opencl", "--json"))
    assert [(r["isa"], r["right"], "memcpys" in r) for r in results] == [("opencl", True, True)] * 2


def test_the_command_explains_a_missing_device(manifest, tmp_path):
    assert "not cpu, opencl or opencl:N" in refusal("check", manifest, "--device", "gpu")
    assert "no OpenCL device 99" in refusal("check", manifest, "--device", "opencl:99")
    nothing = {"OCL_ICD_VENDORS": os.fspath(tmp_path), "OCL_ICD_FILENAMES": ""}
    assert "no OpenCL platform" in refusal("devices", env=nothing)


def test_generated_opencl_is_the_text_that_the_library_builds(manifest, tmp_path):
    run("weft", "gen", manifest, "--target", "opencl", "-o", tmp_path / "out")
    run(
        "weft",
        "check",
        manifest,
        "--device",
        "opencl",
        env={"WEFT_CACHE": os.fspath(tmp_path / "cache")},
    )
    built = [b"".join(entry.read_bytes().split()) for entry in (tmp_path / "cache").iterdir()]
    kind = run("weft", "devices").split()[1]
    for name in "turn", "face":
        source = (tmp_path / "out" / f"k_{name}.{kind}.cl").read_bytes()
        text = b"".join(re.split(rb"#define NAME \w+", source)[1].split())
        assert any(text in entry for entry in built)


def test_open_entries_are_left_out_of_cuda(tmp_path):
    run("weft", "gen", CAMERA, "--target", "cuda", "-o", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["camera_cuda.cu", "camera_cuda.h"]
    header = (tmp_path / "camera_cuda.h").read_text()
    assert "weft_camera_to_planar_cuda(" in header
    assert "weft_camera_keys_cuda(" not in header
