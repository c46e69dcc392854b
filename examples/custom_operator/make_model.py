"""Writes model.onnx, which has a SoftClip between two convolutions, and its input x.npy, into a folder."""

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

SHAPE = (1, 32, 28, 28)


def write_model(folder: Path) -> None:
    random = np.random.default_rng(0)
    weights = [
        numpy_helper.from_array(random.normal(0, 0.1, (32, 32, 3, 3)).astype(np.float32), name)
        for name in ("w1", "w2")
    ]
    nodes = [
        helper.make_node("Conv", ["x", "w1"], ["a"], "first", pads=[1] * 4),
        helper.make_node("SoftClip", ["a"], ["b"], "clip", domain="com.example", limit=2.0),
        helper.make_node("Conv", ["b", "w2"], ["y"], "second", pads=[1] * 4),
    ]
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, SHAPE) for name in "xy")
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.example", 1)]
    graph = helper.make_graph(nodes, "soft_clip", [x], [y], weights)
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), folder / "model.onnx")
    np.save(folder / "x.npy", random.normal(size=SHAPE).astype(np.float32))


if __name__ == "__main__":
    write_model(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
