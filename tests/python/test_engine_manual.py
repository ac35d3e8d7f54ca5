"""The examples of docs/engines.md."""

import re
import sys

import numpy as np
import pytest
from adapters import kernels_in, needs_adapters, session
from harness import run, slow, write
from manual import block, commands, copy_checkout, furnish, shell
from onnx_models import graph, model, node
from products import BUILD, build, write_project

pytestmark = needs_adapters


def setting(name):
    return re.findall(rf"(?m)^{name}:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = furnish(tmp_path_factory.mktemp("engines"))
    shell(commands("engines"), path)
    return path


def test_the_session_runs_exact_kernels(folder):
    (folder / "build").symlink_to(BUILD)
    script = f"""import numpy, onnxruntime
onnxruntime.set_default_logger_severity(0)
{block("engines", "python")}
session.run(None, {{"images": numpy.zeros((1, 3, 416, 416), "f4")}})"""
    write(folder / "page.py", script)
    assert kernels_in(shell(f"'{sys.executable}' page.py 2>&1", folder))["weft_0"] == {"exact"}


def test_the_chain_shuffles_channels():
    chain = node("Chain", "x", "y", domain="weft", chain=block("engines", "text", "output 3"))
    source = model(graph([chain], {"x": ["n", 112, 56, 56]}, "y"))
    source.opset_import.add(domain="weft", version=1)
    x = np.random.default_rng(1).random((2, 112, 56, 56), np.float32)
    (y,) = session(source).run(None, {"x": x})
    assert np.array_equal(y, x.reshape(2, 4, 28, -1).swapaxes(1, 2).reshape(x.shape))


def test_the_opencv_program_runs_exact_kernels_from_the_deb(folder):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    run("dpkg-deb", "--extract", *folder.glob("weft_*.deb"), folder / "root")
    write_project(folder, block("engines", "cmake"), "C CXX")
    write(folder / "app.cpp", block("engines", "cpp"))
    options = f"-DCMAKE_PREFIX_PATH={folder}/root/usr", f"-DOpenCV_DIR={setting('OpenCV_DIR')}"
    # tests/engines/CMakeLists.txt has the reason for this flag.
    build(folder, *options, env={"LDFLAGS": "-Wl,--allow-shlib-undefined"})
    log = shell("out/app 2>&1", folder, OPENCV_LOG_LEVEL="DEBUG")
    assert list(kernels_in(log).values()) == [{"exact"}]


@slow
def test_the_adapter_builds_in_a_fresh_checkout(tmp_path):
    script = block("engines", "sh", "-DWEFT_ONNXRUNTIME")
    headers = setting("WEFT_ONNXRUNTIME_INCLUDE")
    shell(script.replace("/opt/onnxruntime/include", headers), copy_checkout(tmp_path))
    assert (tmp_path / "build/lib/libweft_onnxruntime.so").exists()
