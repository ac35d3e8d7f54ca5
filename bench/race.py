"""Races Weft against memcpy and its peers, on the cases of a workload file.

One thread and the same warm buffers. Every answer is checked, the contenders take turns, and the
least time of each is kept. Lead is the best peer's time over Weft's.
"""

from __future__ import annotations

import argparse
import dataclasses
import importlib.util
import json
import math
import re
import shutil
import subprocess
import tempfile
import time
import timeit
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import weft
from case import Array, Case, Route, read_suites, reference

TIERS = ("exact", "stock")


def second_weft(folder: Path, cases: list[Case]) -> Any:
    """A second instance of the extension, with exact kernels, to race beside the stock one."""
    entries = ",\n".join(f"case{i} = {case.manifest_entry()}" for i, case in enumerate(cases))
    (folder / "cases.lua").write_text(f"return {{\n{entries}\n}}\n")
    subprocess.run(["weft", "build", folder / "cases.lua", "-o", folder / "cases.so"], check=True)
    spec = importlib.util.spec_from_file_location("_weft", shutil.copy(weft._weft.__file__, folder))
    assert spec
    module = importlib.util.module_from_spec(spec)
    module.load(folder / "cases.so")
    return module


def weft_route(module: Any, case: Case, x: Array, out: Array) -> Route:
    if case.op == "graph":
        graph = weft.Graph()
        tensor = graph.input(x.shape, x.dtype)
        for link in case.chain:
            tensor = getattr(weft, link["op"])(tensor, **link["args"])
        program = module.Program(*graph._describe((tensor,)), True)
        return lambda: program(x, out=out)
    return direct_call(getattr(module, case.op), x, out, case.args)


def direct_call(function: Any, x: Any, out: Array, args: dict[str, Any]) -> Route:
    """Spelt out as a user would, since unpacking a dict costs more than the call."""
    arguments = "".join(f"{key}={key}, " for key in args)
    route: Route = eval(
        f"lambda: call(x, {arguments}out=out)", {"call": function, "x": x, "out": out, **args}
    )
    return route


def is_right(route: Route, out: Array, expected: Array) -> bool:
    out.fill(1)
    answer = route()
    answer = out if answer is None else np.asarray(answer)
    return answer.size == expected.size and answer.tobytes() == expected.tobytes()


def least_times(routes: dict[str, Route], seconds: float) -> dict[str, float]:
    """A peer that is far behind the best peer stops taking turns."""
    timers = {name: timeit.Timer(route) for name, route in routes.items()}
    best = {name: timer.timeit(1) for name, timer in timers.items()}
    end, rounds = time.perf_counter() + seconds, 0
    while rounds < 2 or time.perf_counter() < end:
        leader = min(
            (t for name, t in best.items() if name not in (*TIERS, "memcpy")), default=math.inf
        )
        for name, timer in timers.items():
            if (
                name in (*TIERS, "memcpy")
                or best[name] < 2 * leader
                or (not rounds and best[name] < 0.02)
            ):
                number = max(1, int(100e-6 / best[name]))
                best[name] = min(
                    best[name], min(timer.repeat(3 if best[name] < 5e-3 else 1, number)) / number
                )
        rounds += 1
    return best


def peers_of(case: Case, x: Array, out: Array, expected: Array) -> dict[str, Route]:
    import move_peers

    right = {}
    for name, route in move_peers.routes(case, x, out):
        try:
            if is_right(route, out, expected):
                right[name] = route
        except Exception:  # Each peer has its own way to say that it lacks a type or a rank.
            continue
    return right


Contenders = tuple[dict[str, Route], dict[str, Route], Array, Array]


def agrees(theirs: Array, ours: Array, case: Case) -> bool:
    """Whether nearly all of a warp is within three levels in 255. Rims and ties may differ."""
    shift = 128 * (case.dtype == "s8" and "out_dtype" not in case.args)
    level = np.max(case.args.get("scale", 1)) / (255 if case.dtype[0] == "f" else 1)
    difference = np.abs(theirs.reshape(ours.shape).astype(np.float32) - shift - ours)
    return bool(np.mean(difference > 3 * level) < 0.02)


def warp_contenders(case: Case, exact: Any, with_peers: bool) -> Contenders:
    x = source = case.source()
    args = {"dst_to_src": np.array(case.dst_to_src, np.float32).reshape(3, 3), **case.args}
    given: Any = x
    if args.get("format"):
        # Flat chroma, since OpenCV repeats it where Weft interpolates, and no luma that clips.
        height, width = case.shape[1:3]
        source = np.concatenate(
            [x[..., 0] // 2 + 64, np.full((1, height // 2, width), 120, np.uint8)], 1
        )
        given = source[:, :height], source[:, height:].reshape(1, height // 2, width // 2, 2)
    out = weft.warp(given, **args)
    expected = out.copy()
    routes = {
        tier: direct_call(module.warp, given, out, args)
        for tier, module in zip(TIERS, (exact, weft._weft), strict=True)
    }
    out.fill(1)
    if not agrees(
        routes["exact"](), expected, dataclasses.replace(case, dtype=case.dtype.replace("s8", "u8"))
    ):
        raise SystemExit(f"{case.name}: the exact and stock kernels disagree")
    peers = {}
    if with_peers:
        import warp_peers

        for name, route, theirs in warp_peers.routes(case, source, out):
            route()
            if agrees(theirs, expected, case):
                peers[name] = route
        if not peers:
            raise SystemExit(f"{case.name}: no route through OpenCV agrees with Weft")
    return routes, peers, out, expected


def move_contenders(case: Case, exact: Any, with_peers: bool) -> Contenders:
    x = expected = case.source()
    for link in case.chain or [{"op": case.op, "args": case.args}]:
        expected = reference(link["op"], expected, link["args"])
    out = np.empty_like(expected, order="C")
    routes = {
        "exact": weft_route(exact, case, x, out),
        "stock": weft_route(weft._weft, case, x, out),
    }
    for tier, route in routes.items():
        if not is_right(route, out, expected):
            raise SystemExit(f"{case.name}: the {tier} kernel gave a wrong answer")
    return routes, peers_of(case, x, out, expected) if with_peers else {}, out, expected


def race(case: Case, exact: Any, options: argparse.Namespace) -> dict[str, Any]:
    contenders = warp_contenders if case.op == "warp" else move_contenders
    routes, peers, out, expected = contenders(case, exact, not options.no_peers)
    source, target = expected.reshape(-1).view(np.uint8).data, out.reshape(-1).view(np.uint8).data

    def memcpy() -> None:
        target[:] = source

    times = least_times({**routes, "memcpy": memcpy, **peers}, options.seconds)
    peer = min(peers, key=times.__getitem__, default=None)
    figures = {f"{tier}_memcpys": times[tier] / times["memcpy"] for tier in TIERS}
    figures |= {f"{tier}_lead": times[peer] / times[tier] if peer else math.nan for tier in TIERS}
    return {"name": case.name, "bytes": out.nbytes, "peer": peer, "seconds": times, **figures}


COLUMNS = ("exact_memcpys", "stock_memcpys", "exact_lead", "stock_lead")


def show(label: str, figures: list[float], rest: str = "") -> None:
    print(f"{label:24}" + "".join(f"{figure:14.2f}" for figure in figures) + rest, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "workloads", nargs="?", type=Path, default=Path(__file__).with_name("cases.json")
    )
    parser.add_argument("--suite", action="append", help="only this suite; may be repeated")
    parser.add_argument("--case", default="", help="only cases that match this pattern")
    parser.add_argument("--seconds", type=float, default=0.25, help="time for each case")
    parser.add_argument("--no-peers", action="store_true", help="race memcpy alone")
    parser.add_argument("--json", type=Path, help="also write the results here")
    options = parser.parse_args()
    suites = read_suites(options.workloads)
    if unknown := set(options.suite or ()) - set(suites):
        parser.error(f"no suite {', '.join(unknown)}; there are {', '.join(suites)}")
    results: dict[str, Any] = {}
    for name in options.suite or suites:
        cases = [case for case in suites[name] if re.search(options.case, case.name)]
        if not cases:
            continue
        with tempfile.TemporaryDirectory() as folder:
            exact = second_weft(Path(folder), cases)
        print(
            f"\n{name:24}"
            + "".join(f"{c.replace('_', ' '):>14}" for c in COLUMNS)
            + "     memcpy us  best peer"
        )
        rows = results[name] = []
        for case in cases:
            row = race(case, exact, options)
            rows.append(row)
            show(
                case.name,
                [row[c] for c in COLUMNS],
                f"{1e6 * row['seconds']['memcpy']:14.1f}  {row['peer'] or ''}",
            )
        show("geometric mean", [geometric_mean(row[c] for row in rows) for c in COLUMNS])
        show("worst", [(min if "lead" in c else max)(row[c] for row in rows) for c in COLUMNS])
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
