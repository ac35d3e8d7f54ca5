"""Imports a model with the `weft` command, and holds what comes out to ONNX Runtime."""

import ast
import ctypes
import importlib.util
import os
import re
import runpy
import shutil
import sys
import tempfile
import threading
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import weft
from harness import FULL, ROOT, explained, run
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]

# What the importer writes does not depend on the instruction set, and compiling for each is slow.
TARGETS = [] if FULL else ["--target=portable"]

RELAY = """#!/bin/sh
printf '%s\\0' "$@" >"$0.request"
! grep . "$0.reply"
"""


def serve(relay: Path, main: Any) -> None:
    while True:
        words = os.fsdecode(relay.with_suffix(".request").read_bytes()).split("\0")[:-1]
        try:
            main(*words[2:])
            reply = ""
        except Exception:
            reply = traceback.format_exc()
        relay.with_suffix(".reply").write_text(reply)


@cache
def warm_python() -> tempfile.TemporaryDirectory[str]:
    """Holds a `python` that hands each import to this process, which has loaded onnx already."""
    folder = tempfile.TemporaryDirectory()
    relay, importer = Path(folder.name, "python"), ROOT / "bindings" / "onnx"
    relay.write_text(RELAY)
    relay.chmod(0o700)
    for pipe in (".request", ".reply"):
        os.mkfifo(relay.with_suffix(pipe))
    sys.path.append(str(importer))
    main = runpy.run_path(str(importer / "__main__.py"))["main"]
    threading.Thread(target=serve, args=(relay, main), daemon=True).start()
    return folder


def command(*arguments: str | Path, status: int = 0, warm: bool = not FULL) -> str:
    """What the command prints: its output if it should succeed, and its errors if not."""
    python = {"WEFT_PYTHON": f"{warm_python().name}/python"} if warm else {}
    text = run("weft", *arguments, status=status, env=python | ({} if FULL else {"CFLAGS": "-O0"}))
    assert "Traceback" not in text
    return str(text)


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

    def build(self) -> Path:
        library = self.path.with_suffix(".so")
        command("build", self.path, "-o", library, "--name", "model", *TARGETS)
        return library


def stored(source: onnx.ModelProto | Path, folder: Path, **options: Any) -> Path:
    if isinstance(source, Path):
        return source
    onnx.save(source, folder / "model.onnx", **options)
    return folder / "model.onnx"


def imported(source: onnx.ModelProto | Path, folder: Path, *pins: str, **how: bool) -> Imported:
    source, path = stored(source, folder), folder / "kernels.lua"
    report = command("import", source, "-o", path, *(f"--shape={pin}" for pin in pins), **how)
    return Imported(path, path.read_text(), report)


def rewritten(source: onnx.ModelProto | Path, folder: Path, *options: str) -> tuple[Path, str]:
    """The model with custom nodes, and the report."""
    path = folder / "rewritten.onnx"
    return path, command("import", stored(source, folder), "--rewrite", path, *options)


def custom_nodes(source: Path | onnx.GraphProto) -> list[str]:
    nodes = (onnx.load(source).graph if isinstance(source, Path) else source).node
    inner = [name for item in nodes for a in item.attribute for name in custom_nodes(a.g)]
    return [item.name for item in nodes if item.domain == "weft"] + inner


def module_with(library: Path) -> Any:
    """Loading a library is for good, so a copy of the extension does it."""
    copy = shutil.copy(weft._weft.__file__, tempfile.mkdtemp(dir=library.parent))
    module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("_weft", copy))
    module.load(library)
    return module


def run_family(module: Any, text: str, source: Array) -> bytes:
    """A shared object has no function for an entry with a "?", so planning finds its kernel."""
    fields = re.findall(r"(\w+) = ({.*?}|[^,\s]+)", text.replace('"open"', "None"))
    keys = {k: ast.literal_eval(v.replace("{", "[").replace("}", "]")) for k, v in fields}
    del keys["name"], keys["dtype"], keys["shape"]
    positional = [keys.pop("out_shape")] if "out_shape" in keys else []
    if text.startswith("slice"):
        keys = {"start": [None] * source.ndim, "stop": [None] * source.ndim} | keys
    found = getattr(module, text.split()[0])(source, *positional, **keys)
    return np.asarray(found).tobytes()


def check_entries(result: Imported, source: onnx.ModelProto, tensors: Mapping[str, Array]) -> None:
    """Runs each entry on the tensors that it names, and compares every bit."""
    library, facts = result.build(), explained(result.path)
    nodes = {item.name or item.output[0]: item for item in source.graph.node}
    assert result.entries
    module = module_with(library)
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
            found = run_family(module, text, sources[0])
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
