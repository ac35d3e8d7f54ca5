"""A generated library from another version of Weft is refused, with both versions named."""

import hashlib
import re

import pytest
import weft
from harness import ROOT, run, write
from products import BUILD, MANIFEST, VERSION, needs_build

INCLUDE = f"-I{ROOT}/runtime/include"
BOTH = rf"Weft 0\.0\.7.*{re.escape(VERSION)}"

PLANNER = """
#include "camera.h"
#include <stdio.h>

int main(void) {
  const weft_search *search = WEFT_SEARCH(&weft_camera);
  const weft_tensor tensor = {WEFT_U8, .shape = WEFT_LIST(2, 3)};
  const weft_image image = {WEFT_U8, WEFT_NHWC, 2, 2, 1};
  const weft_op op = {WEFT_PERMUTE, .perm = WEFT_LIST(1, 0)};
  weft_plan *plan;
  weft_error error;
  if (weft_plan_move(&plan, &op, &tensor, NULL, search, &error) == WEFT_WRONG_TABLE)
    puts(error.message);
  if (weft_plan_warp(&plan, &(weft_warp){image, image}, search, &error) == WEFT_WRONG_TABLE)
    puts(error.message);
  return weft_camera_rows("rgb", (char[3]){0}, 1) != WEFT_WRONG_TABLE;
}
"""


@pytest.fixture
def sources(tmp_path):
    """A library's sources, whose table is as Weft 0.0.7 would have written it."""
    run(
        "weft", "gen", write(tmp_path / "camera.lua", MANIFEST), "--target=portable", "-o", tmp_path
    )
    table = tmp_path / "camera.c"
    write(table, re.sub(rf'\d+, "{VERSION}"', '0, "0.0.7"', table.read_text()))
    return [table, *sorted(tmp_path.glob("camera_*.c"))]


def test_the_types_that_kernels_share_change_only_with_the_abi():
    """If this fails, raise WEFT_ABI unless older libraries still work, and update the last line."""
    text = "".join((ROOT / f"runtime/include/weft/{n}.h").read_text() for n in ("kernel", "stages"))
    code = re.sub(r"(?s)/\*.*?\*/", "", text)
    types = re.findall(r"(?ms)^(?:typedef|struct|enum)[^;{]*(?:\{.*?\}[^;]*)?;", code)
    digest = hashlib.sha256("".join("".join(types).split()).encode()).hexdigest()[:8]
    assert (re.findall(r"define WEFT_ABI (\d+)", code), digest) == (["4"], "c5194659")


@needs_build
def test_planning_refuses_it(sources, tmp_path):
    planner = write(tmp_path / "planner.c", PLANNER)
    run("cc", INCLUDE, planner, *sources, BUILD / "libweft.a", "-lm", "-o", tmp_path / "planner")
    assert len(re.findall(BOTH, run(tmp_path / "planner"))) == 2


def test_python_refuses_it(sources, tmp_path):
    loadable = [source for source in sources if source.name != "camera_planned.c"]
    run("cc", INCLUDE, "-DWEFT_LOADABLE", "-fPIC", "-shared", *loadable, "-o", tmp_path / "old.so")
    with pytest.raises(ValueError, match=BOTH):
        weft.load(tmp_path / "old.so")


def test_the_compiler_refuses_it(sources, tmp_path):
    source = tmp_path / "camera_portable.c"
    old = re.sub(r"(WEFT_ABI [!=]= )\d+", r"\g<1>0", source.read_text()).replace(VERSION, "0.0.7")
    message = run("cc", INCLUDE, "-fsyntax-only", write(source, old), status=1)
    assert re.search(BOTH, message)
