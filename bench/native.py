"""Calls Weft from C, in a loop: through the generated header, and through a stock plan."""

from __future__ import annotations

import ctypes
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

from case import Array, Case
from opencl.cases import Fields, c_op, c_tensor, c_warp, c_warp_lists

PARAMETERS = "const void *src, void *dst, const float *matrix, const void *chroma, long calls"
STOCK = "WEFT_SEARCH(&weft_stock)"


class Loop:
    """A route that, like a timeit.Timer, can time many calls of itself."""

    def __init__(self, function: Any, *arrays: Array | None) -> None:
        self.function, self.arrays = function, arrays
        self.pointers = [ctypes.c_void_p(None if a is None else a.ctypes.data) for a in arrays]

    def __call__(self) -> None:
        self.timeit(1)

    def timeit(self, number: int) -> float:
        start = time.perf_counter()
        if status := self.function(*self.pointers, ctypes.c_long(number)):
            raise RuntimeError(f"Weft gave status {status}")
        return time.perf_counter() - start


def move_calls(case: Fields) -> tuple[str, str]:
    """What plans the case, and what runs the plan."""
    problem = f"&(weft_op){c_op(case)}, &(weft_tensor){c_tensor(case)}, NULL"
    return f"weft_plan_move(&plan, {problem}, {STOCK}, NULL)", "weft_run(plan, src, dst)"


def warp_calls(case: Fields) -> tuple[str, str]:
    return (
        f"weft_plan_warp(&plan, &(weft_warp){c_warp(case)}, {STOCK}, NULL)",
        f"weft_run_warp(plan, {warp_args(c_warp_lists(case))}, NULL)",
    )


def warp_args(lists: list[str]) -> str:
    return f"&(weft_warp_args){{src, dst, matrix, .chroma = chroma, {', '.join(lists)}}}"


def loops(case: Case) -> str:
    if case.op == "graph":
        raise SystemExit(f"{case.name}: graphs race only through Python")
    planning, running = (warp_calls if case.op == "warp" else move_calls)(vars(case))
    arguments = warp_args([]) if case.op == "warp" else "src, dst"
    return f"""
int c_{case.name}({PARAMETERS}) {{
  static weft_plan *plan;
  int status = plan ? 0 : {planning};
  while (calls--) status |= {running};
  return status;
}}

int header_{case.name}({PARAMETERS}) {{
  int status = 0;
  while (calls--) status |= weft_cases_{case.name}({arguments});
  return status;
}}
"""


class Library:
    """The cases' loops, linked with the runtime of the build whose `weft` is on the path."""

    def __init__(self, manifest: Path, cases: list[Case]) -> None:
        folder = manifest.parent / "native"
        subprocess.run(["weft", "gen", manifest, "-o", folder], check=True)
        (folder / "loops.c").write_text(
            '#include "cases.h"\n#include <weft/warp.h>\n' + "".join(map(loops, cases))
        )
        runtime = Path(shutil.which("weft") or "").parent.parent / "libweft.a"
        headers = Path(__file__).resolve().parent.parent / "runtime/include"
        flags = ["-O2", "-shared", "-fPIC", "-Wl,-Bsymbolic", f"-I{headers}"]
        output = folder / "loops.so"
        subprocess.run(
            ["cc", *flags, *folder.glob("*.c"), runtime, "-lm", "-o", output], check=True
        )
        self.loaded = ctypes.CDLL(str(output))

    def route(self, interface: str, case: Case, x: Any, out: Array, matrix: Array | None) -> Loop:
        image, chroma = x if isinstance(x, tuple) else (x, None)
        return Loop(self.loaded[f"{interface}_{case.name}"], image, out, matrix, chroma)
