"""What the tests of the two adapters share. `./dev engines` builds those, and sets WEFT_ENGINES."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pytest
from harness import ONE_TURN, ROOT, run, write
from importing import command
from onnx import numpy_helper
from onnx_models import MODELS
from products import BUILD, VERSION

needs_adapters = pytest.mark.skipif(
    not os.environ.get("WEFT_ENGINES"), reason="./dev engines runs it"
)

SHAPES = {
    "pytorch_super_resolution": (1, 1, 224, 224),
    "yolox_nano": (1, 3, 416, 416),
    "light_shufflenet": (1, 3, 224, 224),
    "varied_shufflenet": (1, 3, 224, 224),
}


def public_model(name: str, folder: Path) -> Path:
    """The stored ShuffleNet has equal weights, under which a wrong shuffle would not show."""
    if name != "varied_shufflenet":
        return MODELS / f"{name}.onnx"
    model, random = onnx.load(MODELS / "light_shufflenet.onnx"), np.random.default_rng(1)
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    for fill in [item for item in model.graph.node if item.op_type == "ConstantOfShape"]:
        shape = stored[fill.input[0]]
        scale = np.prod(shape[1:]) ** -0.5
        weights = (
            random.normal(0, scale, shape) if len(shape) > 1 else random.uniform(0.5, 1, shape)
        )
        value = numpy_helper.from_array(weights.astype(np.float32))
        fill.CopyFrom(onnx.helper.make_node("Constant", [], fill.output, value=value))
    onnx.save(model, folder / "varied.onnx")
    return folder / "varied.onnx"


def session(source: onnx.ModelProto | Path, libraries: object = "", verbose: bool = False) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2
    options.log_severity_level = 0 if verbose else 4
    options.register_custom_ops_library(str(BUILD / "lib" / "libweft_onnxruntime.so"))
    options.add_session_config_entry("weft.libraries", str(libraries))
    content = source if isinstance(source, Path) else source.SerializeToString()
    return onnxruntime.InferenceSession(content, options, enable_fallback=False)


def library_for(model: Path, folder: Path) -> Path:
    command("build", model, "-o", folder / "kernels.so")
    return folder / "kernels.so"


def kernels_in(log: str) -> dict[str, set[str]]:
    """The tiers of the kernels that ran, by node."""
    tiers: dict[str, set[str]] = {}
    for tier, node in re.findall(r"Weft ran (\w+) kernel \S+ on \w+ for ([^\s\x1b]+)", log):
        tiers.setdefault(node, set()).add(tier)
    return tiers


def bad_libraries(folder: Path) -> dict[Path, str]:
    """Each with a pattern for its refusal."""
    manifest = write(folder / "old.lua", ONE_TURN)
    run("weft", "gen", manifest, "-o", folder, "--target=portable")
    table = (folder / "old.c").read_text()
    write(folder / "old.c", re.sub(rf'\d+, "{VERSION}"', '999, "0.0.9"', table))
    compiler = ["cc", "-shared", "-fPIC", "-I", ROOT / "runtime/include"]
    sources = [folder / f"old{end}.c" for end in ("", "_portable", "_avx2", "_avx512", "_neon")]
    run(*compiler, *sources, "-o", folder / "old.so", "-DWEFT_LOADABLE")
    run(*compiler, *sources, "-o", folder / "plain.so")
    return {
        folder / "old.so": rf"library old is from Weft 0\.0\.9.* the runtime is {VERSION}",
        folder / "plain.so": "not a library from `weft build`: .*plain.so",
        manifest: "not a library from `weft build`: .*old.lua",
        folder / "absent.so": "cannot load .*absent.so: No such file",
    }
