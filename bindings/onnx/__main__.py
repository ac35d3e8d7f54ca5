"""What `weft` runs to import a model:

    python FOLDER RESULT.json MODEL [NAME=SIZES]... [--shared] [--rewrite=FOLDER]

A rewritten model goes to RESULT.onnx, from where `weft` will move it to its FOLDER.
"""

import gc
import json
import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from weft_onnx import ModelError

PACKAGES = ("onnx", "onnxruntime")
REWRITE = "--rewrite="


def run(result: Path, path: Path, arguments: list[str]) -> dict[str, object]:
    if missing := [name for name in PACKAGES if not find_spec(name)]:
        raise ModelError(
            f"importing a model needs Python's {' and '.join(missing)}. Run\n"
            f"  {shlex.quote(sys.executable)} -m pip install {' '.join(PACKAGES)}\n"
            "or set WEFT_PYTHON to a Python that has them"
        )
    from weft_onnx import report, source

    target = arguments.pop() if arguments and arguments[-1].startswith(REWRITE) else None
    pins = source.parse_pins([argument for argument in arguments if argument != "--shared"])
    model = source.load(path)
    answer = report.import_model(model, path.parent, pins, shared="--shared" in arguments)
    if target:
        from weft_onnx.rewrite import rewrite

        answer["changes"] = rewrite(model, path.parent, pins, Path(target.removeprefix(REWRITE)))
        result.with_suffix(".onnx").write_bytes(model.SerializeToString())
    return answer


def main(result: str, path: str, *arguments: str) -> None:
    try:
        answer = run(Path(result), Path(path), list(arguments))
    except ModelError as error:
        answer = {"error": str(error)}
    Path(result).write_text(json.dumps(answer))


if __name__ == "__main__":
    # The process is short and does no algebra, so collecting and BLAS's threads only cost time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    main(*sys.argv[1:])
    gc.freeze()
