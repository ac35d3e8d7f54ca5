"""The build runs on old CPUs, and compiles without a warning."""

import json
import os
import platform
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import FULL, run, slow
from products import BUILD


@pytest.fixture
def build_folder():
    if not (BUILD / "compile_commands.json").exists():
        pytest.skip("weft is not in the folder of the preset release")
    return BUILD


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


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
    extra = ["-Werror", "-o", os.devnull]
    if compiler == "clang":
        # The commands may be GCC's, with optimisation flags that only it has.
        extra += ["-fsyntax-only", "-Wno-ignored-optimization-argument", "-Qunused-arguments"]

    def check(unit):
        words = shlex.split(unit["command"])
        del words[words.index("-o") : words.index("-o") + 2]
        return run(compiler, *words[1:], *extra, cwd=unit["directory"])

    units = json.loads((build_folder / "compile_commands.json").read_text())
    units = [unit for unit in units if unit["file"].endswith(".c")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        assert set(pool.map(check, units)) == {""}
