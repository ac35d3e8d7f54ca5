"""Two threads beside one at every size, and beside two separate processes on 1080p warps."""

from __future__ import annotations

import argparse
import math
import multiprocessing
import statistics
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.synchronize import Barrier
from typing import Any

import numpy as np
import weft

Call = Callable[..., Any]
Maker = Callable[[int, int], Call]


def image(*shape: int, dtype: str = "u1") -> Any:
    return np.resize(np.random.default_rng(0).integers(0, 256, 9973).astype(dtype), shape)


def into(function: Call, *arguments: Any, **options: Any) -> Call:
    """The call, with an output that it reuses."""
    return partial(function, *arguments, out=function(*arguments, **options), **options)


def tilt(height: int, width: int, channels: int = 3, dtype: str = "u1", **options: Any) -> Call:
    matrix = [[0.9, 0.06, 0.02 * width], [-0.03, 0.9, 0.06 * height], [0.02 / width, 0, 1]]
    x = image(height, width, channels, dtype=dtype)
    return into(weft.warp, x, np.array(matrix, "f4"), (height, width), **options)


def stretch(height: int, width: int, channels: int = 3, **options: Any) -> Call:
    x = image(height * 2 // 3, width * 2 // 3, channels)
    matrix = weft.resize_matrix(x.shape[:2], (height, width))
    return into(weft.warp, x, matrix, (height, width), border="edge", **options)


def nv12(height: int, width: int) -> Call:
    x = image(height, width), image((height + 1) // 2, (width + 1) // 2, 2)
    options = {"format": "nv12", "out_dtype": "f4", "out_layout": "nchw", "border": "edge"}
    return into(weft.warp, x, np.eye(3, dtype="f4"), (height, width), **options)


def program(height: int, width: int) -> Call:
    graph = weft.Graph()
    planes = weft.permute(graph.input((height, width, 3), "u1"), (2, 0, 1))
    compiled = graph.compile(weft.pad(planes, (0, 1, 1), (0, 1, 1)), fuse=False)
    return into(compiled, image(height, width, 3))


MOVES: dict[str, Maker] = {
    "copy": lambda h, w: into(weft.reshape, image(h, w, 4), (-1,)),
    "fill": lambda h, w: into(weft.expand, image(1, dtype="f4"), (h, w)),
    "tile": lambda h, w: into(weft.tile, image(1, w, dtype="f4"), (h, 1)),
    "pad": lambda h, w: into(weft.pad, image(h, w, dtype="f4"), (1, 1), (1, 1), "edge"),
    "transpose": lambda h, w: into(weft.permute, image(h, w, dtype="f4"), (1, 0)),
    "to planar": lambda h, w: into(weft.permute, image(h, w, 3), (2, 0, 1)),
    "concat": lambda h, w: into(weft.concat, [image(h, w, 2), image(h, w, 2)], 1),
    "program": program,
}
WARPS: dict[str, Maker] = {
    "warp grey": partial(tilt, channels=1),
    "warp rgb": tilt,
    "warp f32": partial(tilt, dtype="f4"),
    "warp nearest": partial(tilt, interpolation="nearest"),
    "warp cubic": partial(tilt, interpolation="cubic"),
    "resize rgb": stretch,
    "resize nearest": partial(stretch, channels=4, interpolation="nearest"),
    "nv12 to f32": nv12,
}
HEIGHTS = 9, 72, 144, 216, 288, 360, 450, 576, 720, 1080, 1440, 2160


def sleep(_: Call) -> None:
    """Long enough for OpenMP's threads to stop spinning, and for their cores to sleep."""
    time.sleep(0.03)


def touch(call: Call) -> None:
    """Leaves the arrays in the caller's cache, as if it had just made and used them."""
    call(threads=1)


BEFORE = {"busy": None, "idle": sleep, "touched": touch}


def slowdown(call: Call, before: Call | None, budget: float) -> tuple[float, float]:
    """The median time on one thread, and that on two over it. The two take turns."""
    times: dict[int, list[float]] = {1: [], 2: []}
    end = time.perf_counter() + budget
    while time.perf_counter() < end or len(times[1]) < 5:
        for threads, taken in times.items():
            for turn in range(1 if before else 4):
                if before:
                    before(call)
                start = time.perf_counter()
                call(threads=threads)
                if before or turn:
                    taken.append(time.perf_counter() - start)
    one, two = map(statistics.median, times.values())
    return one, two / one


def sizes(makers: dict[str, Maker], heights: list[int], before: Call | None, budget: float) -> None:
    print("Microseconds on one thread, and the time on two over that, for 16:9 at each height")
    print(" " * 14 + "".join(f"{height:12}" for height in heights))
    worst = 0.0
    for name, make in makers.items():
        results = [slowdown(make(h, h * 16 // 9), before, budget) for h in heights]
        print(f"{name:14}" + "".join(f"{1e6 * one:7.0f} {ratio:4.2f}" for one, ratio in results))
        worst = max(worst, *(ratio for _, ratio in results))
    print(f"The worst is {worst:.2f}")


def rate(call: Call, seconds: float) -> float:
    call()
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        call()
        count += 1
    return count / elapsed


def rate_beside_another(make: Maker, seconds: float) -> float:
    """The frames a second of two processes together, each with its own images."""
    context = multiprocessing.get_context("fork")
    rates = context.SimpleQueue()

    def work(gate: Barrier) -> None:
        call = make(1080, 1920)
        gate.wait()
        rates.put(rate(call, seconds))

    gate = context.Barrier(2)
    workers = [context.Process(target=work, args=(gate,)) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return math.fsum(rates.get() for _ in workers)


def processes(makers: dict[str, Maker], budget: float) -> None:
    print(f"{'1080p frames/s':14}{'1 thread':>12}{'2 threads':>12}{'2 processes':>12}{'share':>8}")
    for name, make in makers.items():
        call = make(1080, 1920)
        rounds = [
            (
                rate(call, budget),
                rate(partial(call, threads=2), budget),
                rate_beside_another(make, budget),
            )
            for _ in range(5)
        ]
        one, two, apart = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name:14}{one:12.0f}{two:12.0f}{apart:12.0f}{two / apart:8.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", nargs="?", default="processes", choices=["processes", *BEFORE])
    parser.add_argument("names", nargs="*", help="only the cases whose names contain these")
    parser.add_argument("--heights", nargs="+", type=int, default=HEIGHTS)
    parser.add_argument("--budget", type=float, default=0.1, help="seconds for each figure")
    options = parser.parse_args()
    offered = WARPS if options.test == "processes" else MOVES | WARPS
    words = options.names or [""]
    makers = {name: make for name, make in offered.items() if any(w in name for w in words)}
    if options.test == "processes":
        processes(makers, options.budget)
    else:
        sizes(makers, options.heights, BEFORE[options.test], options.budget)


if __name__ == "__main__":
    main()
