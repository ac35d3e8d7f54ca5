"""What `weft` runs to import a model: python FOLDER RESULT.json MODEL [NAME=SIZES]... [--shared]"""

import json
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from weft_onnx import ModelError

PACKAGES = ("onnx", "onnxruntime")


def run(path: str, arguments: list[str]) -> dict[str, object]:
    if missing := [name for name in PACKAGES if not find_spec(name)]:
        raise ModelError(
            f"importing a model needs Python's {' and '.join(missing)}. Run\n"
            f"  {shlex.quote(sys.executable)} -m pip install {' '.join(PACKAGES)}\n"
            "or set WEFT_PYTHON to a Python that has them"
        )
    from weft_onnx.report import import_model

    pins = [argument for argument in arguments if argument != "--shared"]
    return import_model(Path(path), pins, shared="--shared" in arguments)


def main(result: str, path: str, *arguments: str) -> None:
    try:
        answer = run(path, list(arguments))
    except ModelError as error:
        answer = {"error": str(error)}
    Path(result).write_text(json.dumps(answer))


if __name__ == "__main__":
    main(*sys.argv[1:])
