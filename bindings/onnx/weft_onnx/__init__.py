"""Turns an ONNX model into a Weft manifest. `report.import_model` runs the passes in order."""


class ModelError(Exception):
    """A fault in the model or the command line, which is the user's to fix."""
