"""Small products that use Weft from outside its checkout."""

import platform
import shutil
from pathlib import Path

import pytest
from harness import ROOT, run, write

GENERATOR = Path(shutil.which("weft") or "weft")
BUILD = GENERATOR.parents[1]
VERSION = run(GENERATOR, "--version").split()[1]

needs_build = pytest.mark.skipif(
    not (BUILD / "CPackConfig.cmake").exists(), reason="weft on PATH is not in a build folder"
)
needs_qemu = pytest.mark.skipif(
    platform.machine() == "aarch64" or not shutil.which("qemu-aarch64"), reason="it needs qemu-user"
)

MANIFEST = """return {
  planes = permute { dtype = "u8", shape = { 2, 3 }, perm = { 1, 0 } },
  rows = permute { dtype = "u8", shape = { "?", 3 }, perm = { 1, 0 } },
}"""

# It is both C and C++.
APP = """
#include "camera.h"
#include <stdio.h>

int main(void) {
  char exact[7] = {0}, family[10] = {0};
  if (weft_camera_planes("rgbRGB", exact) || weft_camera_rows("rgbRGB123", family, 3)) return 1;
  return printf("%s %s", exact, family) < 0;
}
"""
ANSWER = "rRgGbB rR1gG2bB3"

SUBDIRECTORY = f'add_subdirectory("{ROOT}" weft)'
PACKAGE = "find_package(Weft REQUIRED)"


def write_project(folder, lines, languages="C"):
    head = f"cmake_minimum_required(VERSION 3.22)\nproject(App {languages})\n"
    write(folder / "CMakeLists.txt", head + lines + "\n")
    write(folder / "camera.lua", MANIFEST)


def write_app(folder, get_weft, options="", language="C"):
    """The main job: a program on the kernels of a manifest."""
    source = "app.c" if language == "C" else "app.cpp"
    write(folder / source, APP)
    lines = f"""{get_weft}
        weft_add_kernels(camera INPUT camera.lua {options})
        add_executable(app {source})
        target_link_libraries(app PRIVATE camera)"""
    write_project(folder, lines, language)


def configure(folder, *options, **how):
    """What CMake says, on one line."""
    said = run("cmake", "-S", folder, "-B", folder / "out", "-GNinja", *options, **how)
    return " ".join(said.split())


def build(folder, *options, **how):
    configure(folder, *options, **how)
    run("cmake", "--build", folder / "out", **how)
    return folder / "out"


def symbols(binary, *options):
    return set(run("nm", "--format=just-symbols", *options, binary).split())


def needed_libraries(binary):
    lines = run("objdump", "-p", binary).splitlines()
    return {line.split()[1].split(".so")[0] for line in lines if "NEEDED" in line}
