"""Every route by which a peer does a move. Each writes `out` where its interface allows."""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np
import onnx
import onnxruntime
import torch
import torch_peers
from case import Array, Case, Route, Routes, as_permute, as_tile, merged, padded_axes, reference
from onnx import helper, numpy_helper

cv2.setNumThreads(1)
torch.set_num_threads(1)
onnxruntime.set_default_logger_severity(4)

CV_BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "edge": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT_101,
    "symmetric": cv2.BORDER_REFLECT,
    "wrap": cv2.BORDER_WRAP,
    "transparent": cv2.BORDER_TRANSPARENT,
}


def is_dense(x: Array) -> bool:
    """NumPy ignores the stride of an axis of 1, but PyTorch refuses a negative one."""
    return x.flags.c_contiguous and min(x.strides, default=0) >= 0


def numpy_copy(source: Array, target: Array) -> Routes:
    yield "numpy", lambda: np.copyto(target, source)


def slice_routes(case: Case, x: Array, out: Array) -> Routes:
    window = reference("slice", x, case.args)
    yield from numpy_copy(window, out)
    if min(window.strides) >= 0:
        yield from torch_peers.copy(torch.from_numpy(window), torch.from_numpy(out))


def permute_routes(case: Case, x: Array, out: Array) -> Routes:
    view, perm, _ = as_permute(case.op, x.shape, case.args)
    if is_dense(x):
        view, perm = merged(view, perm)
    src, dst = x.reshape(view), out.reshape([view[k] for k in perm])
    yield from numpy_copy(src.transpose(perm), dst)
    if not is_dense(x):
        return
    a, b = (
        src.view(f"u{x.itemsize}" if x.itemsize < 4 else x.dtype),
        dst.view(f"u{x.itemsize}" if x.itemsize < 4 else x.dtype),
    )
    yield "cv.transposeND", lambda: cv2.transposeND(a, perm, b)
    if perm in ([1, 0], [1, 0, 2]):
        yield "cv.transpose", lambda: cv2.transpose(a, b)
    if perm == [1, 0] and view[1] <= 16:
        packed, planes = a.reshape(1, *view), [plane.reshape(1, -1) for plane in b]
        yield "cv.split", lambda: cv2.split(packed, planes) and None
    if perm == [1, 0] and view[0] <= 16:
        rows, pixels = [row.reshape(1, -1) for row in a], b.reshape(1, *b.shape)
        yield "cv.merge", lambda: cv2.merge(rows, pixels)


def tile_routes(case: Case, x: Array, out: Array) -> Routes:
    repeats = case.args["repeats"]
    view, spread = as_tile(case.shape, repeats)
    yield from numpy_copy(x.reshape(view), out.reshape(spread))
    if repeats[-1] in (2, 3, 4) and x.shape[-1] == 1 and math.prod(repeats[:-1]) == 1:
        rows, pixels = [x.reshape(1, -1)] * repeats[-1], out.reshape(1, -1, repeats[-1])
        yield "cv.merge", lambda: cv2.merge(rows, pixels)


def pad_routes(case: Case, x: Array, out: Array) -> Routes:
    before, after = case.args["before"], case.args["after"]
    mode, value = case.args.get("mode", "constant"), case.args.get("value", 0)
    yield "numpy", lambda: reference("pad", x, case.args)
    if min(x.strides) < 0:
        return
    axes = padded_axes(before, after)
    k = axes[0]
    if math.prod(x.shape[:k]) == 1 and axes[-1] <= k + 1 < x.ndim:
        a, b = x.reshape(*x.shape[k : k + 2], -1), out.reshape(*out.shape[k : k + 2], -1)
        sides = before[k], after[k], before[k + 1], after[k + 1]
        yield (
            "cv.copyMakeBorder",
            lambda: cv2.copyMakeBorder(a, *sides, CV_BORDERS[mode], b, [value] * 4),
        )
    if x.shape[-1] == 3 and out.shape == (*x.shape[:-1], 4):
        rgb, rgba = x.reshape(1, -1, 3), out.reshape(1, -1, 4)
        yield "cv.cvtColor", lambda: cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA, rgba)


def onnx_nodes(
    op: str, args: dict[str, Any], x: Array, source: str, target: str
) -> list[onnx.NodeProto]:
    nodes: list[onnx.NodeProto] = []

    def add(kind: str, first: str, result: str, *constants: Any, **attributes: Any) -> None:
        names = [f"{result}_{i}" for i in range(len(constants))]
        for name, constant in zip(names, constants, strict=True):
            nodes.append(
                helper.make_node(
                    "Constant", [], [name], value=numpy_helper.from_array(np.asarray(constant))
                )
            )
        nodes.append(helper.make_node(kind, [first, *names], [result], **attributes))

    if op == "pad":
        add(
            "Pad",
            source,
            target,
            args["before"] + args["after"],
            x.dtype.type(args.get("value", 0)),
            mode=args.get("mode", "constant"),
        )
    elif op in ("tile", "reshape"):
        add(op.capitalize(), source, target, args.get("repeats", args.get("shape")))
    elif op == "slice":
        add("Slice", source, target, args["start"], args["stop"], range(x.ndim), args["step"])
    elif op == "permute":
        add("Transpose", source, target, perm=args["perm"])
    elif op == "depth_to_space" and args.get("layout", "nchw") == "nchw" and x.dtype == np.float32:
        add(
            "DepthToSpace",
            source,
            target,
            blocksize=args["block"],
            mode=args.get("mode", "dcr").upper(),
        )
    else:
        view, perm, shape = as_permute(op, x.shape, args)
        add("Reshape", source, f"{target}_view", view)
        add("Transpose", f"{target}_view", f"{target}_moved", perm=perm)
        add("Reshape", f"{target}_moved", target, shape)
    return nodes


def onnx_route(nodes: list[onnx.NodeProto], x: Array, out: Array) -> Route:
    kind = helper.np_dtype_to_tensor_dtype(x.dtype)
    names = ["t0", nodes[-1].output[0]]
    sides = [
        [helper.make_tensor_value_info(n, kind, a.shape)]
        for n, a in zip(names, (x, out), strict=True)
    ]
    model = helper.make_model(
        helper.make_graph(nodes, "case", sides[0], sides[1]),
        opset_imports=[helper.make_opsetid("", 19)],
        ir_version=9,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )
    binding = session.io_binding()
    binding.bind_cpu_input(names[0], x)
    binding.bind_output(names[1], "cpu", 0, out.dtype, out.shape, out.ctypes.data)
    return lambda: session.run_with_iobinding(binding)


def routes(case: Case, x: Array, out: Array) -> Routes:
    """Some may not apply, and some may copy `x` beforehand: fill it afterwards, and check each."""
    special = {"tile": tile_routes, "pad": pad_routes, "slice": slice_routes}
    if case.op != "graph":
        yield from special.get(case.op, permute_routes)(case, x, out)
    if case.op not in ("graph", "slice") and min(x.strides) >= 0:
        yield from torch_peers.move_routes(case, torch.from_numpy(x), torch.from_numpy(out))
    if not is_dense(x) or case.args.get("mode") == "symmetric":
        return
    nodes, between = [], x
    for i, link in enumerate(case.links()):
        nodes += onnx_nodes(link["op"], link["args"], between, f"t{i}", f"t{i + 1}")
        between = reference(link["op"], between, link["args"]) if case.chain else between
    try:
        yield "ort", onnx_route(nodes, x, out)
    except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented:
        return
