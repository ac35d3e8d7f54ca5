"""What the importer's tests share: small models, the `weft` command, and calls into its output."""

import ast
import ctypes
import json
import multiprocessing
import re
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pytest
import weft
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
Sizes = Sequence[int | str | None]

MODELS = Path(__file__).resolve().parents[3] / "shared" / "models"
needs_models = pytest.mark.skipif(not MODELS.is_dir(), reason=f"{MODELS} is absent")


def command(*arguments: str | Path, status: int = 0) -> str:
    """What the command prints: its output if it should succeed, and its errors if not."""
    done = subprocess.run(["weft", *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr if status else done.stdout


def node(op: str, inputs: str, outputs: str, **attributes: Any) -> onnx.NodeProto:
    """Names are separated by spaces, and - leaves an input out."""
    names = ["" if name == "-" else name for name in inputs.split()]
    return helper.make_node(op, names, outputs.split(), **attributes)


def graph(
    nodes: Sequence[onnx.NodeProto],
    inputs: Mapping[str, Sizes],
    outputs: str,
    constants: Mapping[str, Any] | None = None,
    dtype: int = onnx.TensorProto.FLOAT,
) -> onnx.GraphProto:
    return helper.make_graph(
        nodes,
        "graph",
        [helper.make_tensor_value_info(name, dtype, shape) for name, shape in inputs.items()],
        [onnx.ValueInfoProto(name=name) for name in outputs.split()],
        [numpy_helper.from_array(np.array(v), name) for name, v in (constants or {}).items()],
    )


def model(body: onnx.GraphProto, opset: int = 19) -> onnx.ModelProto:
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(body, opset_imports=opsets, ir_version=9)


@dataclass
class Imported:
    path: Path
    manifest: str
    report: str

    @property
    def entries(self) -> dict[str, str]:
        """The text of each entry, by name."""
        parts = re.split(r"^  (\w+) = ", self.manifest, flags=re.MULTILINE)
        return dict(zip(parts[1::2], parts[2::2], strict=True))

    def fate(self, name: str) -> str:
        (line,) = re.findall(rf"^\w+ +{re.escape(name)} -> (.*)", self.report, re.MULTILINE)
        return str(line)

    def explain(self) -> dict[str, Any]:
        entries = json.loads(command("explain", self.path, "--json"))["entries"]
        return {entry["name"]: entry for entry in entries}

    def build(self) -> Path:
        library = self.path.with_suffix(".so")
        command("build", self.path, "-o", library, "--name", "model")
        return library


def imported(source: onnx.ModelProto | Path, folder: Path, *pins: str) -> Imported:
    if not isinstance(source, Path):
        onnx.save(source, folder / "model.onnx")
        source = folder / "model.onnx"
    path = folder / "kernels.lua"
    report = command("import", source, "-o", path, *(f"--shape={pin}" for pin in pins))
    return Imported(path, path.read_text(), report)


def run_family(library: Path, text: str, source: Array) -> bytes:
    """A shared object has no function for an entry with a "?", so planning finds its kernel."""
    fields = re.findall(r"(\w+) = ({.*?}|[^,\s]+)", text.replace('"open"', "None"))
    keys = {k: ast.literal_eval(v.replace("{", "[").replace("}", "]")) for k, v in fields}
    del keys["name"], keys["dtype"], keys["shape"]
    positional = [keys.pop("out_shape")] if "out_shape" in keys else []
    if text.startswith("slice"):
        keys = {"start": [None] * source.ndim, "stop": [None] * source.ndim} | keys
    weft.load(str(library))
    found = getattr(weft, text.split()[0])(source, *positional, **keys)
    return np.asarray(found).tobytes()


def check_entries(result: Imported, source: onnx.ModelProto, tensors: Mapping[str, Array]) -> None:
    """Runs each entry on the tensors that it names, and compares every bit."""
    library, facts = result.build(), result.explain()
    nodes = {item.name or item.output[0]: item for item in source.graph.node}
    assert result.entries
    # Loading a library is for good, so another process does it.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        for name, text in result.entries.items():
            if text.startswith("graph"):
                inputs = re.findall(r'input {\s+name = "(.*?)"', text)
                outputs = re.findall(r'output {\s+name = "(.*?)"', text)
                arena = [ctypes.create_string_buffer(facts[name]["arena_bytes"] + 1)]
            else:
                item = nodes[re.findall(r'name = "(.*?)"', text)[0]]
                inputs, outputs, arena = [item.input[0]], [item.output[0]], []
            sources = [np.ascontiguousarray(tensors[tensor]) for tensor in inputs]
            expected = [tensors[tensor].tobytes() for tensor in outputs]
            if '"?"' in text:
                found = process.submit(run_family, library, text, sources[0]).result()
                assert [found] == expected, name
            else:
                results = [np.full(len(data), 0xA5, np.uint8) for data in expected]
                pointers = [ctypes.c_void_p(array.ctypes.data) for array in sources + results]
                assert ctypes.CDLL(str(library))[f"weft_model_{name}"](*pointers, *arena) == 0
                assert [array.tobytes() for array in results] == expected, name


def every_tensor(source: onnx.ModelProto, **shapes: Sequence[int]) -> dict[str, Array]:
    """Each tensor of the main graph, as ONNX Runtime computes it from noise."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(source)
    names = [name for item in source.graph.node for name in item.output]
    del exposed.graph.output[:]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    tensors = {tensor.name: numpy_helper.to_array(tensor) for tensor in source.graph.initializer}
    random, feeds = np.random.default_rng(1), {}
    for item in source.graph.input:
        if item.name not in tensors:
            declared = item.type.tensor_type
            shape = shapes.get(item.name, [dim.dim_value for dim in declared.shape.dim])
            dtype = helper.tensor_dtype_to_np_dtype(declared.elem_type)
            feeds[item.name] = np.asarray(random.uniform(0, 127, shape)).astype(dtype)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(exposed.SerializeToString(), options)
    return tensors | feeds | dict(zip(names, session.run(names, feeds), strict=True))


def checked(source: onnx.ModelProto, folder: Path, **shapes: Sequence[int]) -> Imported:
    """Imports a model, and holds each entry to ONNX Runtime."""
    result = imported(source, folder)
    check_entries(result, source, every_tensor(source, **shapes))
    return result
