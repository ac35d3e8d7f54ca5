"""Races Weft against memcpy and its peers, on the cases of a workload file or on fresh ones.

One thread and the same warm buffers. Every answer is checked, the contenders take turns, and the
least time of each is kept. Lead is the best peer's time over Weft's.
"""

from __future__ import annotations

import argparse
import json
import math
import re
import tempfile
import time
import timeit
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import fresh
import numpy as np
import weft
from case import Array, Case, Route, placed, read_suites
from contenders import INTERFACES, Wefts, field_of
from native import Loop

Row = dict[str, Any]


def least_times(
    ours: dict[str, Route], peers: dict[str, Route], seconds: float
) -> dict[str, float]:
    """A peer that is far behind the best peer stops taking turns."""
    timers = {k: v if isinstance(v, Loop) else timeit.Timer(v) for k, v in (ours | peers).items()}
    best = {name: timer.timeit(1) for name, timer in timers.items()}
    end, rounds = time.perf_counter() + seconds, 0
    while rounds < 2 or time.perf_counter() < end:
        leader = min((best[name] for name in peers), default=math.inf)
        for name, timer in timers.items():
            if name in ours or best[name] < 2 * leader or (not rounds and best[name] < 0.02):
                number = max(1, int(100e-6 / best[name]))
                for _ in range(3 if best[name] < 5e-3 else 1):
                    best[name] = min(best[name], timer.timeit(number) / number)
        rounds += 1
    return best


def memcpy_to(out: Array) -> Route:
    """From half a page away, since some CPUs copy ten times slower between like page offsets."""
    source = placed(out.nbytes, out.ctypes.data + 2048, 4096)
    source.fill(1)
    source_bytes, target = source.data, out.reshape(-1).view(np.uint8).data

    def memcpy() -> None:
        target[:] = source_bytes

    return memcpy


def race(case: Case, wefts: Wefts, options: argparse.Namespace) -> Row:
    field = field_of(case, wefts, not options.no_peers)
    times = least_times(field.ours | {"memcpy": memcpy_to(field.out)}, field.peers, options.seconds)
    peer = min(field.peers, key=times.__getitem__, default=None)
    kernel = weft.last_kernel() if "stock" in field.ours else None
    row: Row = {"name": case.name, "bytes": field.out.nbytes, "peer": peer, "seconds": times}
    row |= {"kernel": kernel.name, "signature": kernel.signature} if kernel else {}
    row |= {f"{name} memcpys": times[name] / times["memcpy"] for name in field.ours}
    return row | {f"{name} lead": times[peer] / times[name] for name in field.ours if peer}


def show(row: Row, columns: list[str]) -> None:
    figures = "".join(f"{row[c]:15.2f}" if c in row else " " * 15 for c in columns)
    rest = f"{1e6 * row['seconds']['memcpy']:12.1f}  {row['peer'] or ''}" if "peer" in row else ""
    print(f"{row['name']:24}{figures}{rest}", flush=True)


def summarise(rows: list[Row], columns: list[str]) -> None:
    figures = {c: found for c in columns if (found := [row[c] for row in rows if c in row])}
    show({"name": "geometric mean"} | {c: geometric_mean(v) for c, v in figures.items()}, columns)
    worst = {c: (min if "lead" in c else max)(v) for c, v in figures.items()}
    show({"name": "worst"} | worst, columns)


def summarise_fresh(rows: list[Row], columns: list[str]) -> None:
    raced = [row for row in rows if row["peer"]]
    slow = [row for row in raced if row["seconds"][row["peer"]] > 2.5 * row["seconds"]["memcpy"]]
    leads = [c for c in columns if "lead" in c]
    behind = {c: sum(row[c] < 1 / 1.1 for row in raced) for c in leads}
    show({"name": "over 10% behind"} | behind, columns)
    means = {c: geometric_mean(row[c] for row in slow) for c in leads if slow}
    show({"name": "peer over 2.5 memcpys"} | means, columns)


def race_suite(name: str, cases: list[Case], options: argparse.Namespace) -> list[Row]:
    """Fresh cases are listed at the end, worst first."""
    with tempfile.TemporaryDirectory() as folder:
        wefts = Wefts(Path(folder), cases, options.through or ["exact", "stock"])
    measures = ["memcpys"] if options.no_peers else ["memcpys", "lead"]
    columns = [f"{interface} {m}" for m in measures for interface in wefts.interfaces]
    print(f"\n{name:24}{''.join(f'{c:>15}' for c in columns)}   memcpy us  best peer", flush=True)
    rows = []
    for case in cases:
        rows.append(race(case, wefts, options))
        if options.fresh is None:
            show(rows[-1], columns)
    if options.fresh is not None:
        first = wefts.interfaces[0]
        rows.sort(key=lambda row: (row.get(f"{first} lead", math.inf), -row[f"{first} memcpys"]))
        for row in rows:
            show(row, columns)
        summarise_fresh(rows, columns)
    summarise(rows, columns)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="?", type=Path, default=Path(__file__).with_name("cases.json"))
    add("--suite", action="append", help="only this suite; may be repeated")
    add("--fresh", type=int, metavar="SEED", help="draw the cases from this seed")
    add("--count", type=int, default=500, help="how many to draw")
    add("--most-bytes", type=float, default=200e6, help="the largest output to draw")
    add("--case", default="", help="only cases that match this pattern")
    add("--through", action="append", choices=INTERFACES, help="exact and stock, unless given")
    add("--seconds", type=float, default=0.25, help="time for each case")
    add("--no-peers", action="store_true", help="race memcpy alone")
    add("--json", type=Path, help="also write the results here")
    options = parser.parse_args()
    if options.fresh is None:
        suites = read_suites(options.workloads)
    else:
        suites = {"fresh": fresh.draw(options.fresh, options.count, options.most_bytes)}
    if unknown := set(options.suite or ()) - set(suites):
        parser.error(f"no suite {', '.join(unknown)}; there are {', '.join(suites)}")
    results = {}
    for name in options.suite or suites:
        if cases := [case for case in suites[name] if re.search(options.case, case.name)]:
            results[name] = race_suite(name, cases, options)
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
