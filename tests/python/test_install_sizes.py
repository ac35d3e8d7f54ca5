"""How much code the libraries bring to a product."""

import platform

import pytest
from harness import run
from products import BUILD, needs_build

pytestmark = [
    needs_build,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the limits are for x86-64"),
]

MOVES = ["weft_plan_move", "weft_run", "weft_plan_free"]
WARPS = ["weft_plan_warp", "weft_run_warp", "weft_plan_free"]


def section_bytes(binary, *prefixes):
    rows = [line.split() for line in run("size", "-A", binary).splitlines()]
    return sum(int(row[1]) for row in rows if row and row[0].startswith(prefixes))


@pytest.mark.parametrize("calls", [MOVES, WARPS], ids=["moves", "warps"])
def test_what_a_product_links_of_the_core_is_under_48_kb(calls, tmp_path):
    roots = [f"--require-defined={name}" for name in calls]
    run("ld", "-r", "--gc-sections", *roots, BUILD / "libweft_core.a", "-o", tmp_path / "linked.o")
    assert 0 < section_bytes(tmp_path / "linked.o", ".text") < 48 << 10


def test_the_whole_core_is_under_80_kb():
    assert 0 < section_bytes(BUILD / "libweft_core.a", ".text") < 80 << 10


def test_the_stock_library_is_under_1500_kb():
    loaded = ".text", ".rodata", ".data", ".eh_frame"
    assert 0 < section_bytes(BUILD / "libweft.a", *loaded) < 1_500_000
