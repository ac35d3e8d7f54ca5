"""Races the CUDA launchers against PyTorch and a copy, on cases whose output is 1 MB or more.

Every answer is checked. Each contender's calls are replayed from a CUDA graph, so that Python's
time is left out. They take turns on the same warm buffers, and the least time of each is kept.
"""

from __future__ import annotations

import argparse
import ctypes
import math
from pathlib import Path
from statistics import geometric_mean

import torch
import torch_peers
from case import Case, Route, read_suites
from torch_peers import Tensor

DTYPES = {"f32": torch.float32, "f16": torch.float16, "s8": torch.int8, "u8": torch.uint8}
LEAST_BYTES, CALLS, ROUNDS = 1_000_000, 20, 5


def noise(case: Case) -> Tensor:
    if case.dtype[0] == "f":
        return torch.rand(case.shape, dtype=DTYPES[case.dtype])
    return torch.randint(256, case.shape, dtype=torch.uint8).view(DTYPES[case.dtype])


def output_of(case: Case) -> Tensor:
    dtype = DTYPES[case.args.get("out_dtype", case.dtype)]
    if case.op != "warp":
        return torch.ones(case.output_shape(), dtype=dtype)
    layout = case.args.get("layout", "nhwc")
    depth = len(case.args.get("channels", range(case.shape[layout.index("c")])))
    if case.args.get("out_layout", layout) == "nchw":
        return torch.ones(1, depth, *case.args["size"], dtype=dtype)
    return torch.ones(1, *case.args["size"], depth, dtype=dtype).permute(0, 3, 1, 2)


def launcher(library: ctypes.CDLL, case: Case, x: Tensor, out: Tensor) -> Route:
    function, matrix = library[f"weft_cases_{case.name}_cuda"], torch.tensor(case.dst_to_src)

    def launch() -> None:
        rest = [matrix.data_ptr(), 1, 1, None] if case.op == "warp" else []
        arguments = x.data_ptr(), out.data_ptr(), *rest, torch.cuda.current_stream().cuda_stream
        if status := function(*map(ctypes.c_void_p, arguments)):
            raise SystemExit(f"{case.name}: Weft gave CUDA error {status}")

    return launch


def agrees(case: Case, theirs: Tensor, ours: Tensor) -> bool:
    """A move has the same bits, and nearly all of a warp is within one level in 255."""
    if case.op != "warp":
        return bool(torch.equal(theirs.reshape(ours.shape), ours))
    scale, bias = (
        torch.tensor(case.args.get(key, default)).reshape(-1, 1, 1)
        for key, default in (("scale", 1), ("bias", 0))
    )
    samples = theirs[:, case.args.get("channels", slice(None))] + case.args.get("value", 0)
    level = scale / (255 if case.dtype[0] == "f" else 1)
    return bool(((samples * scale + bias - ours).abs() > level).float().mean() < 0.02)


def peers_of(case: Case, x: Tensor, out: Tensor) -> dict[str, Route]:
    """PyTorch's routes that give what `out` now holds."""
    ours, peers = out.clone(), {}
    warps = case.op == "warp"
    routes = torch_peers.warp_routes(case, x) if warps else torch_peers.move_routes(case, x, out)
    for name, route in routes:
        if agrees(case, route(), ours):
            peers[name] = route
    if not peers:
        raise SystemExit(f"{case.name}: Weft disagrees with PyTorch")
    return peers


def least_times(routes: dict[str, Route]) -> dict[str, float]:
    """In microseconds."""
    graphs = {name: torch.cuda.CUDAGraph() for name in routes}
    for name, graph in graphs.items():
        with torch.cuda.graph(graph):
            for _ in range(CALLS):
                routes[name]()
    best = dict.fromkeys(routes, math.inf)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for name, graph in ROUNDS * list(graphs.items()):
        graph.replay()  # keeps the device busy while the next one is queued
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        best[name] = min(best[name], 1e3 * start.elapsed_time(end) / CALLS)
    return best


def race(library: ctypes.CDLL, case: Case, out: Tensor) -> tuple[float, float]:
    """Prints a row, and returns its lead and its copies."""
    x, source = noise(case), torch.empty_like(out)
    ours: dict[str, Route] = {
        "weft": launcher(library, case, x, out),
        "copy": lambda: out.copy_(source),
    }
    ours["weft"]()
    peers = peers_of(case, x, out)
    us = least_times(ours | peers)
    peer = min(peers, key=us.__getitem__)
    lead, copies = us[peer] / us["weft"], us["weft"] / us["copy"]
    figures = out.nbytes / 1e6, us["weft"], us[peer], us["copy"], lead, copies
    print(f"{case.name:24}{''.join(f'{n:9.2f}' for n in figures)}  {peer}", flush=True)
    return lead, copies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", type=Path)
    parser.add_argument("library", type=Path, help="the workloads' CUDA, as a shared library")
    options = parser.parse_args()
    library = ctypes.CDLL(str(options.library.resolve()))
    torch.set_default_device("cuda")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    columns = "MB", "Weft us", "peer us", "copy us", "lead", "copies"
    for suite, cases in read_suites(options.workloads).items():
        print(f"\n{suite:24}{''.join(f'{c:>9}' for c in columns)}  best peer")
        outputs = ((c, output_of(c)) for c in cases if not c.chain and "format" not in c.args)
        rows = [race(library, case, out) for case, out in outputs if out.nbytes >= LEAST_BYTES]
        if rows:
            lead, copies = map(geometric_mean, zip(*rows, strict=True))
            print(f"geometric mean of {len(rows)}: lead {lead:.2f}x, {copies:.2f} copies")


if __name__ == "__main__":
    main()
