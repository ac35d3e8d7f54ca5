"""Weft's source inside someone else's build."""

import json

import pytest
from harness import ROOT, run, slow, write
from manual import block
from products import (
    ANSWER,
    GENERATOR,
    SUBDIRECTORY,
    build,
    configure,
    needs_qemu,
    symbols,
    write_app,
    write_project,
)

INCLUDE = ROOT / "runtime/include"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", f"-I{INCLUDE}"]
# Only generated C includes these.
FOR_KERNELS = {"kernel.h", "cpu.h", "stages.h", "stream.h"}

FOLLOWER = f"""{SUBDIRECTORY}
weft_add_kernels(my-kernels INPUT "the kernels.lua" NO_STOCK ISA portable)
add_executable(app app.c)
target_link_libraries(app PRIVATE my-kernels)
"""

FOLLOWER_APP = """
#include "my_kernels.h"
#include <stdio.h>

int main(void) {
  char out[8] = {0};
  return weft_my_kernels_repeat("ab", out) || puts(out) < 0;
}
"""


@pytest.mark.parametrize(
    "header",
    [*sorted(INCLUDE.glob("weft/*.h")), ROOT / "generated/camera.h"],
    ids=lambda header: header.name,
)
def test_a_header_compiles_alone(header, tmp_path):
    source = write(tmp_path / "alone", f'#include "{header}"\n' * 2)
    run("cc", "-x", "c", "-std=c11", *STRICT, source)
    if header.name not in FOR_KERNELS:
        run("c++", "-x", "c++", "-std=c++11", *STRICT, source)


def test_a_library_follows_its_manifest(tmp_path):
    project = tmp_path / "my app"
    write_project(project, FOLLOWER)
    write(project / "app.c", FOLLOWER_APP)
    configure(project, f"-DWEFT_GENERATOR={GENERATOR}", "-DCMAKE_BUILD_TYPE=None")
    for times in 2, 3:
        entry = f'tile {{ dtype = "u8", shape = {{ 2 }}, repeats = {{ {times} }} }}'
        write(project / "the kernels.lua", f'return {{ ["repeat"] = {entry} }}')
        run("cmake", "--build", project / "out")
        assert run(project / "out/app") == "ab" * times + "\n"
    assert "no work to do" in run("cmake", "--build", project / "out")
    assert not list(project.glob("out/**/stock*.c"))
    assert "weft_plan_move" not in symbols(project / "out/app")


def test_nothing_leaks_into_the_parent(tmp_path):
    write_app(tmp_path, SUBDIRECTORY)
    configure(tmp_path, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    commands = json.loads((tmp_path / "out/compile_commands.json").read_text())
    (command,) = (entry["command"] for entry in commands if entry["file"].endswith("app.c"))
    assert {word[:2] for word in command.split() if word[0] == "-"} == {"-I", "-o", "-c"}

    cache = (tmp_path / "out/CMakeCache.txt").read_text()
    assert "\nCMAKE_BUILD_TYPE:STRING=\n" in cache
    for name in "LUA_", "CPACK_", "CMAKE_INSTALL_LIBDIR", "CMAKE_PROJECT_VERSION", "BUILD_TESTING":
        assert "\n" + name not in cache
    run("cmake", "--install", tmp_path / "out", "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


@slow
def test_the_main_job_runs_from_fetch_content(tmp_path):
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    fetch = block("cmake", "cmake", "FetchContent")
    write_app(tmp_path, fetch.replace("<url>", f'"{ROOT.as_uri()}"').replace("<commit>", commit))
    assert run(build(tmp_path) / "app") == ANSWER


@slow
@needs_qemu
def test_a_cross_build_needs_only_a_toolchain_file(tmp_path):
    toolchain = ["--toolchain", ROOT / "cmake/aarch64.cmake"]
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    sdk = {"CC": "aarch64-linux-gnu-gcc", "CFLAGS": "-march=armv8-a"}
    write_app(tmp_path / "source", SUBDIRECTORY)
    out = build(tmp_path / "source", *toolchain, "-DWEFT_INSTALL=ON", env=sdk)
    assert run(*qemu, out / "app") == ANSWER

    # The package that this installs has no command, so the next build finds the one on PATH.
    run("cmake", "--install", out, "--prefix", tmp_path / "sysroot")
    write_app(tmp_path / "package", "find_package(Weft REQUIRED)")
    (config,) = tmp_path.glob("sysroot/**/WeftConfig.cmake")
    out = build(tmp_path / "package", *toolchain, f"-DWeft_DIR={config.parent}")
    assert run(*qemu, out / "app") == ANSWER
