"""Times models in ONNX Runtime and in OpenCV, without Weft and with it.

It needs a build with both adapters, whose bin folder is on the PATH. Runs without Weft and with it
take turns, and each figure is a median in milliseconds.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import onnxruntime

MOVING = {"Chain", "Concat", "DepthToSpace", "Expand", "Gather", "Pad", "Reshape", "Slice"}
MOVING |= {"Flatten", "SpaceToDepth", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"}
PROFILED_RUNS, TURNS = 9, 4


class Side(NamedTuple):
    nodes: float  # in the replaced nodes, or in those that replace them
    whole: list[float]  # of each run


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def load(model: Path, library: str, threads: int, profile: Path | None = None) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Otherwise one session's idle threads would take cores from the other's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("weft.libraries", library)
    build = Path(shutil.which("weft") or "").parents[1]
    options.register_custom_ops_library(str(build / "lib" / "libweft_onnxruntime.so"))
    if profile:
        options.enable_profiling, options.profile_file_prefix = True, str(profile)
    return onnxruntime.InferenceSession(model, options)


def made_up_inputs(session: Any) -> dict[str, Any]:
    """Each is f32. An open size is 1 on the first axis, and 256 on any other."""
    return {
        item.name: np.random.default_rng(0).random(
            [n if isinstance(n, int) else 256 if k else 1 for k, n in enumerate(item.shape)],
            np.float32,
        )
        for item in session.get_inputs()
    }


def moving_nodes(session: Any, feeds: dict[str, Any]) -> dict[str, float]:
    for _ in range(PROFILED_RUNS):
        session.run(None, feeds)
    times = defaultdict(list)
    for event in json.loads(Path(session.end_profiling()).read_text()):
        if event["cat"] == "Node" and event["args"]["op_name"] in MOVING:
            times[event["name"]].append(event["dur"] / 1e3)
    return {name: statistics.median(runs) for name, runs in times.items()}


def in_onnxruntime(model: Path, library: str, args: argparse.Namespace, folder: Path) -> list[Side]:
    models = [model, folder / "rewritten.onnx"]
    output_of("weft", "import", model, "--rewrite", models[1])
    sessions = [load(path, library, args.threads) for path in models]
    feeds = made_up_inputs(sessions[0])
    nodes = [moving_nodes(load(m, library, args.threads, folder / m.stem), feeds) for m in models]
    shared = nodes[0].keys() & nodes[1].keys()
    sides = [Side(sum(times[name] for name in times.keys() - shared), []) for times in nodes]
    end = time.perf_counter() + args.seconds
    while len(sides[0].whole) < 3 or time.perf_counter() < end:
        for session, side in zip(sessions, sides, strict=True):
            start = time.perf_counter()
            session.run(None, feeds)
            side.whole.append((time.perf_counter() - start) * 1e3)
    return sides


def in_opencv(model: Path, library: str, args: argparse.Namespace, folder: Path) -> list[Side]:
    feeds = made_up_inputs(load(model, "", 1))
    shapes = ",".join("x".join(map(str, data.shape)) for data in feeds.values())
    command = ["opencv_runner", "time", model, shapes, args.threads, args.seconds / 2 / TURNS]
    # Where a network lies in memory sways its time by several percent, so each gets a process.
    lines: list[list[str]] = [[], []]
    for _ in range(TURNS):
        lines[0] += output_of(*command).splitlines()
        lines[1] += output_of(*command, library).splitlines()
    tables = [np.loadtxt(side) for side in lines]
    return [Side(float(np.median(table[:, 0])), table[:, 1].tolist()) for table in tables]


def spread(runs: list[float]) -> str:
    """The median, and half of the distance between the quartiles."""
    low, middle, high = statistics.quantiles(runs)
    return f"{middle:.2f} ± {(high - low) / 2:.2f}"


def main() -> None:
    engines = {"onnxruntime": in_onnxruntime, "opencv": in_opencv}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL.onnx")
    parser.add_argument("--engine", choices=engines, help="only this one")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=3, help="for each model in each engine")
    parser.add_argument("--stock", action="store_true", help="build no kernels for the model")
    args = parser.parse_args()

    print("| Engine | Model | Nodes without | Nodes with | Model without | Model with |")
    print("|---|---|--:|--:|--:|--:|")
    for engine in [args.engine] if args.engine else engines:
        for model in args.models:
            with TemporaryDirectory() as folder:
                library = "" if args.stock else f"{folder}/kernels.so"
                if library:
                    output_of("weft", "build", model, "-o", library)
                plain, weft = engines[engine](model, library, args, Path(folder))
            nodes = f"{plain.nodes:.3f} | {weft.nodes:.3f}"
            whole = f"{spread(plain.whole)} | {spread(weft.whole)}"
            print(f"| {engine} | {model.stem} | {nodes} | {whole} |", flush=True)


if __name__ == "__main__":
    main()
