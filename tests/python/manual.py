"""The manual's examples, and a folder that holds the files that they name."""

import os
import re
import shutil

import onnx
from harness import FULL, ROOT, run, write
from onnx_models import graph, model, node
from products import GENERATOR

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}

# Commands that set up or build Weft itself. They are slow, or are how these tests are run.
BUILDS_WEFT = r"\./dev |pip |cpack|--preset|--toolchain|-DWEFT_|weft-gpu-kit"

# It cuts each sweep short.
HASTY = f"""#!/bin/sh
[ "$1" = tune ] && set -- "$@" --candidates=2
exec "{GENERATOR}" "$@"
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text("utf-8"), re.M | re.S)


def block(page, language, containing=""):
    (found,) = (text for text in blocks(page, language) if containing in text)
    return found


def commands(page):
    return "".join(text for text in blocks(page, "sh") if not re.search(BUILDS_WEFT, text))


def add_command(folder, name, script):
    write(folder / "commands" / name, script).chmod(0o755)


def shell(script, folder, **env):
    """Runs in `folder`, where the commands added to it come before all others."""
    path = f"{folder}/commands:{os.environ['PATH']}"
    jobs = {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count())}
    return run("bash", "-euc", script, cwd=folder, env={"PATH": path} | jobs | env)


def focus():
    """The first layer of YOLOX, and a Transpose such as it ends with."""
    corners = {"a": [0, 0], "b": [1, 0], "c": [0, 1], "d": [1, 1]}
    nodes = [node("Slice", f"images {name}0 ends axes steps", name) for name in corners]
    nodes += [node("Concat", "a b c d", "focused", axis=1), node("Relu", "focused", "lit")]
    nodes += [node("Transpose", "lit", "y", perm=[0, 2, 3, 1])]
    constants = {f"{name}0": start for name, start in corners.items()}
    constants |= {"ends": [416, 416], "axes": [2, 3], "steps": [2, 2]}
    return model(graph(nodes, {"images": [1, 3, 416, 416]}, "y", constants))


def furnish(folder):
    """Small models stand in for the public ones, and the README's manifest for the example."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    if not FULL:
        write(folder / "examples/camera.lua", blocks("README", "lua")[0])
        add_command(folder, "weft", HASTY)
    for name in "camera.lua", "planar.c":
        shutil.copy(folder / "examples" / name, folder)
    write(folder / "board.lua", blocks("README", "lua")[0])
    write(folder / "app.py", "import weft\nweft.permute([[1, 2], [3, 4]], (1, 0))")
    turn = [node("Transpose", "input", "y", perm=[0, 2, 3, 1])]
    open_sides = model(graph(turn, {"input": ["n", 3, "h", "w"]}, "y"))
    for name, source in ("yolox_nano", focus()), ("yunet_n_dynamic", open_sides):
        onnx.save(onnx.shape_inference.infer_shapes(source), folder / f"{name}.onnx")
    return folder


def copy_checkout(folder):
    for name in filter(None, run("git", "-C", ROOT, "ls-files", "-z").split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    return folder
