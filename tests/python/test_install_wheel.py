"""The wheel, and pip on a git URL, each in a new virtual environment."""

import sys

import pytest
from harness import ROOT, run, slow
from products import ANSWER, PACKAGE, build, needed_libraries, write_app

pytestmark = slow

PYTHON_JOB = """
import numpy, weft
weft.load("camera.so")
planes = weft.permute(numpy.frombuffer(b"rgbRGB", numpy.uint8).reshape(2, 3), (1, 0))
print(planes.tobytes().decode(), weft.last_kernel().tier, weft.__file__)
"""


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_main_job_runs_from_pip(route, tmp_path):
    venv = tmp_path / "venv"
    how = {"cwd": tmp_path, "env": {"PYTHONPATH": "", "PATH": f"{venv}/bin:/usr/bin:/bin"}}
    run(sys.executable, "-m", "venv", venv)
    if route == "wheel":
        run("pip", "wheel", "--no-deps", ROOT, **how)
        run("pip", "install", *tmp_path.glob("weft-*.whl"), **how)
    else:
        run("pip", "install", f"git+{ROOT.as_uri()}", **how)
    assert needed_libraries(venv / "bin/weft") <= {"libc", "libm", "libdl", "libpthread"}

    write_app(tmp_path, PACKAGE)
    run("weft", "build", "camera.lua", "-o", "camera.so", **how)
    assert run("python3", "-c", PYTHON_JOB, **how).startswith(f"rRgGbB exact {venv}/")
    assert run(build(tmp_path, **how) / "app") == ANSWER
    assert f"Weft_DIR:PATH={venv}/" in (tmp_path / "out/CMakeCache.txt").read_text()
