"""Turns an ONNX model into a Weft manifest, or into a model with custom nodes.

`report` and `rewrite` each run the passes in order.
"""


class ModelError(Exception):
    """A fault in the model or the command line, which is the user's to fix."""
