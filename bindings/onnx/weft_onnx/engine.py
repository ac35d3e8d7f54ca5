"""Has ONNX Runtime optimise and time a model, to learn what it does with each group."""

import json
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper

from . import ModelError
from .groups import Group
from .ir import Array, Origin, Value, printable
from .operators import TRANSLATORS
from .protos import all_nodes
from .quantised import INTEGERS

# It writes some slices as a Gather.
MOVING = {*TRANSLATORS, "Gather"}
# It moves some types as f32, between these.
CONVERTING: dict[int, Iterable[str]] = {
    TensorProto.FLOAT16: ("Cast",),
    **dict.fromkeys(INTEGERS, ("DequantizeLinear", "QuantizeLinear")),
}
# For an open size: on the first axis, and on any other.
STAND_INS = (1, 256)
MOST_RUNS, MOST_SECONDS = 10, 1.0


@dataclass
class Engine:
    maker: dict[str, onnx.NodeProto]  # of each tensor, once the model is optimised
    microseconds: Counter[str]  # by node; empty if the model did not run
    total: int
    shapes: dict[str, tuple[int, ...]]  # of the inputs that it ran on

    def nodes_for(self, group: Group) -> set[str] | None:
        """The nodes that do a group's work, or None if that is merged with other work."""
        inputs = {value.name for value in group.inputs}
        unreached = {value.name for value in group.inputs if value.origin == Origin.DATA}
        allowed = MOVING.union(CONVERTING.get(group.inputs[0].dtype, ()))
        pending, found = [value.name for value in group.outputs], set()
        if not all(name in self.maker for name in pending):
            return None
        while pending:
            name = pending.pop()
            unreached.discard(name)
            node = None if name in inputs else self.maker.get(name)
            if node and node.name not in found:
                if node.op_type not in allowed:
                    return None
                found.add(node.name)
                pending += node.input if node.op_type == "Concat" else node.input[:1]
        return None if unreached else found


def study(model: onnx.ModelProto, folder: Path, inputs: dict[str, Value]) -> Engine:
    """`folder` is where the model's external data lies."""
    shapes = {
        name: tuple(
            n if isinstance(n, int) else STAND_INS[k > 0] for k, n in enumerate(v.shape or ())
        )
        for name, v in inputs.items()
    }
    with TemporaryDirectory() as scratch:
        optimised = Path(scratch, "optimised.onnx")
        session = _load(model, folder, optimised)
        graph = onnx.load(optimised, load_external_data=False).graph
        times: Counter[str] = Counter()
        with suppress(Exception):  # made-up inputs may not suit it, and the rewrite needs no times
            feeds = {name: _noise(inputs[name].dtype, shape) for name, shape in shapes.items()}
            times = _fastest_run(session, feeds)
        del session
    maker = {name: node for node in all_nodes(graph) for name in node.output}
    return Engine(maker, times, sum(times[node.name] for node in graph.node), shapes)


def _load(model: onnx.ModelProto, folder: Path, optimised: Path) -> Any:
    # The profile goes by the names of nodes, which a model may repeat or leave out.
    named = onnx.ModelProto()
    named.CopyFrom(model)
    for k, node in enumerate(all_nodes(named.graph)):
        node.name = f"node{k}"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_profiling = True
    options.profile_file_prefix = str(optimised.with_suffix(""))
    options.optimized_model_filepath = str(optimised)
    for key, text in (
        ("session.model_external_initializers_file_folder_path", str(folder.resolve())),
        ("session.optimized_model_external_initializers_file_name", "weights"),
    ):
        options.add_session_config_entry(key, text)
    try:
        return onnxruntime.InferenceSession(
            named.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # its classes share no narrower base
        raise ModelError(
            f"--rewrite: ONNX Runtime cannot load it: {printable(str(error))}"
        ) from error


def _noise(dtype: int, shape: tuple[int, ...]) -> Array:
    """Real numbers from 0 to 1. Integers may be indices, and are 0."""
    noise = np.random.default_rng(0).random(shape, np.float32)
    return np.asarray(noise).astype(helper.tensor_dtype_to_np_dtype(dtype))


def _fastest_run(session: Any, feeds: dict[str, Array]) -> Counter[str]:
    end = time.monotonic() + MOST_SECONDS
    for done in range(MOST_RUNS):
        if done < 2 or time.monotonic() < end:
            session.run(None, feeds)
    events = json.loads(Path(session.end_profiling()).read_text(errors="replace"))
    best = min((e for e in events if e["name"] == "model_run"), key=lambda run: run["dur"])
    times: Counter[str] = Counter()
    for event in events:
        if event["cat"] == "Node" and 0 <= event["ts"] - best["ts"] <= best["dur"]:
            times[event["name"].removesuffix("_kernel_time")] += event["dur"]
    return times
