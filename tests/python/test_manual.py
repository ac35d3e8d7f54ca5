"""The manual's examples run. test_engine_manual.py has those that need an adapter."""

import json
import re
import shutil
import sys
from importlib.util import find_spec

import pytest
import weft
from harness import ROOT, run, slow, write
from manual import PAGES, add_command, block, blocks, commands, copy_checkout, furnish, shell
from products import BUILD, PACKAGE, build, needs_build, needs_qemu, write_project

FLAGS = ["-std=c11", "-Wall", "-Werror", f"-I{ROOT}/runtime/include"]


@pytest.fixture
def folder(tmp_path):
    return furnish(tmp_path)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    path = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", path)
    return path


def examples(language, wanted=lambda text: True):
    return [
        pytest.param(text, id=f"{page}{i}")
        for page in PAGES
        for i, text in enumerate(blocks(page, language))
        if wanted(text)
    ]


# The other pages have tests of their own.
@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if (commands(page) or blocks(page, "python"))
        and page not in ("c-api", "engines", "onnx", "tuning")
    ],
)
def test_a_pages_commands_and_python_run_in_order(page, folder):
    python = [text for text in blocks(page, "python") if "torch" not in text or find_spec("torch")]
    write(folder / "page.py", "\n".join([*python, "print('done')"]))
    assert shell(f"{commands(page)}'{sys.executable}' page.py", folder).endswith("done\n")


@pytest.mark.parametrize("manifest", examples("lua"))
def test_a_manifest_has_kernels(manifest, tmp_path):
    assert re.search("move|warp", run("weft", "explain", write(tmp_path / "m.lua", manifest)))


@pytest.mark.parametrize(
    "recording", examples("text", lambda text: re.search("(?m)^(move|warp) ", text))
)
def test_signatures_are_as_the_runtime_prints_them(recording, tmp_path):
    said = run("weft", "explain", write(tmp_path / "run.txt", recording))
    assert set(re.findall("signature +(.*)", said)) == set(re.findall("(?m)^[a-z].*", recording))


def test_the_tuning_file_applies(tmp_path):
    text = block("tuning", "json")
    ((machine, targets),) = json.loads(text)["machines"].items()
    ((target, (signature,)),) = targets.items()
    recording, tuning = write(tmp_path / "run.txt", signature), write(tmp_path / "t.json", text)
    options = "--tuning", tuning, "--machine", machine, "--target", target, "--strict-tuning"
    assert f"on {machine}" in run("weft", "explain", recording, *options)


@needs_build
@pytest.mark.parametrize(
    "source", examples("c", lambda text: "int main" in text and '#include "' not in text)
)
def test_a_program_builds_cleanly_and_prints_what_it_says(source, tmp_path):
    program = tmp_path / "program"
    run("cc", *FLAGS, write(tmp_path / "p.c", source), BUILD / "libweft.a", "-lm", "-o", program)
    assert run(program).strip() == "".join(re.findall(r"printf.*/\* (.*) \*/", source))


# What the fragments about devices take for granted.
SURROUNDINGS = """
#define CL_TARGET_OPENCL_VERSION 120
#include "camera.h"
#include <CL/cl.h>
#include <weft/opencl.h>
cl_command_queue queue;
cl_mem src, dst;
cl_event ready;
weft_cl *cl;
weft_cl_graph *first, *second;
weft_cl_tensor *x, *t, *y;
weft_graph *graph;
weft_op op;
weft_tensor tensor;
weft_error error;
char frame[1];
void *data, threshold(void *);
"""


@pytest.mark.parametrize("fragment", examples("c", lambda text: "int main" not in text))
def test_a_fragment_fits_the_headers(fragment, tmp_path):
    source = write(tmp_path / "p.c", f"{SURROUNDINGS}void fragment(void) {{\n{fragment}}}")
    assert run("cc", *FLAGS, f"-I{ROOT}/generated", "-fsyntax-only", source) == ""


@needs_build
def test_the_cmake_project_builds(folder, prefix):
    write(folder / "CMakeLists.txt", block("cmake", "cmake", "project("))
    script = f"PATH='{prefix}/bin':$PATH; cmake -B build; cmake --build build; build/planar"
    assert "the plan runs exact kernel to_planar" in shell(script, folder)


@needs_build
def test_a_model_becomes_a_library(folder, prefix):
    assert "permute_f32_1x3x320x320  exact" in shell(commands("onnx"), folder)
    write_project(folder, block("onnx", "cmake"))
    write(folder / "app.c", block("onnx", "c"))
    without_python = {"env": {"WEFT_PYTHON": "false"}}
    assert run(build(folder, f"-DCMAKE_PREFIX_PATH={prefix}", **without_python) / "app") == ""


@needs_build
def test_a_recording_makes_the_next_build_exact(folder, prefix):
    (call,) = re.findall(r"weft_add_kernels\(.*?\)", commands("c-api"))
    lines = "add_executable(app examples/recorded.c)", "target_link_libraries(app PRIVATE seen)"
    write_project(folder, "\n".join([PACKAGE, call, *lines]))
    said = shell(commands("c-api"), folder, CMAKE_PREFIX_PATH=str(prefix))
    assert re.findall(r"(\w+) kernel for", said) == ["stock"] * 3 + ["exact"] * 3


# Each board is a folder and an emulated CPU. adb's shell is a terminal, which ends lines with CRLF.
BOARDS = {
    "scp": 'mkdir -p "boards/${3%%:*}" && cp "$2" "boards/${3%%:*}/${3#*:}"',
    "ssh": 'echo Welcome >&2 && cd "boards/$1" && exec qemu-aarch64 -cpu cortex-a72 "$2"',
    "adb": r"""case $1 in
        push) install -D "$2" "boards/phone$3" && printf '1 file pushed' ;;
        shell) qemu-aarch64 -cpu cortex-a53 "boards/phone$2" | sed 's/$/\r/' ;;
    esac""",
}


@needs_build
@needs_qemu
def test_tuning_here_and_on_mock_boards(folder, prefix):
    for name, script in BOARDS.items():
        add_command(folder, name, f"#!/bin/sh\n{script}\n")
    said = shell(commands("tuning"), folder)
    machines = json.loads((folder / "tuning.json").read_text())["machines"]
    boards = [name for name, targets in machines.items() if "neon" in targets]
    assert boards == [f"AArch64 (implementer 0x41, part {part})" for part in ("0xd03", "0xd08")]
    assert all(f"{name}, neon\n" in said for name in boards)

    call = block("tuning", "cmake")
    for_board = call.replace("(camera", "(board").replace(")", f' TUNED_FOR "{boards[0]}")')
    write_project(folder, f"{PACKAGE}\n{call}{for_board}")
    assert len(list(build(folder, f"-DCMAKE_PREFIX_PATH={prefix}").glob("lib*.a"))) == 2


@slow
def test_the_demo_runs_in_a_fresh_checkout(tmp_path):
    demos = re.findall(r"(?m)^\./dev demo.*\n", "".join(blocks("README", "sh")))
    checkout = copy_checkout(tmp_path / "weft")
    shutil.copy(furnish(tmp_path) / "yolox_nano.onnx", checkout / "model.onnx")
    said = shell("".join(demos), checkout, WEFT_VENV=sys.prefix)
    assert said.count("geometric mean") == len(demos) > 0


@slow
def test_each_way_to_install_works(tmp_path):
    checkout = copy_checkout(tmp_path / "weft")
    add_command(checkout, "sudo", "#!/bin/sh\n")
    # pip's settings may be in the real home, so only the commands' own ~ moves.
    script = block("python", "sh", "pip install") + block("cmake", "sh", "cpack")
    script += 'cd ~ && python3 -c "import weft; print(weft.__file__)"'
    said = shell(script.replace("~", str(tmp_path)), checkout, PYTHONPATH="")
    assert said.splitlines()[-1].startswith(f"{tmp_path}/venv/")
    assert run(tmp_path / ".local/bin/weft", "--version") == f"weft {weft.__version__}\n"
    assert len([*checkout.glob("weft-*.whl"), *checkout.glob("build/install/weft_*.deb")]) == 2


@slow
@needs_qemu
def test_the_cmake_project_builds_for_arm(folder):
    (folder / "weft").symlink_to(ROOT)
    project = block("cmake", "cmake", "project(").replace(PACKAGE, "add_subdirectory(weft)")
    write(folder / "CMakeLists.txt", project)
    assert "exact kernel to_planar on neon" in shell(block("cmake", "sh", "--toolchain"), folder)
