"""Weft inside someone else's build."""

import shutil

import pytest
from harness import ROOT, run, write

INCLUDE = ROOT / "runtime/include"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", f"-I{INCLUDE}"]
# Only generated C includes these.
FOR_KERNELS = {"kernel.h", "cpu.h"}

PROJECT = f"""
cmake_minimum_required(VERSION 3.22)
project(App C)
add_subdirectory("{ROOT}" weft EXCLUDE_FROM_ALL)
weft_add_kernels(my-kernels INPUT "the kernels.lua")
add_executable(app app.c)
target_link_libraries(app PRIVATE my-kernels)
"""

APP = """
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
    project, build = tmp_path / "my app", tmp_path / "my build"
    write(project / "CMakeLists.txt", PROJECT)
    write(project / "app.c", APP)
    manifest = project / "the kernels.lua"
    run("cmake", "-S", project, "-B", build, "-GNinja", f"-DWEFT_GENERATOR={shutil.which('weft')}")
    for times in 2, 3:
        entry = f'tile {{ dtype = "u8", shape = {{ 2 }}, repeats = {{ {times} }} }}'
        write(manifest, f'return {{ ["repeat"] = {entry} }}')
        run("cmake", "--build", build)
        assert run(build / "app") == "ab" * times + "\n"
    assert "no work to do" in run("cmake", "--build", build)
