"""Writes a model into a folder, with its inputs and the outputs that ONNX Runtime computes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx_graph import Graph
from onnxruntime import quantization


@dataclass
class Case:
    model: Path
    inputs: dict[str, Path]
    outputs: dict[str, np.ndarray]


class Samples(quantization.CalibrationDataReader):
    def __init__(self, *samples):
        self.samples = iter(samples)

    def get_next(self):
        return next(self.samples, None)


def evaluate(model, inputs):
    """Without ONNX Runtime's rewrites, which replace quantised operators by ones that round differently."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True))


def write_case(build, folder, quantised=False, **quantiser_options):
    graph = Graph()
    build(graph)
    folder.mkdir(parents=True, exist_ok=True)
    model = folder / "model.onnx"
    onnx.save(graph.model(), model)
    if quantised:
        options = {"per_channel": True, "activation_type": quantization.QuantType.QUInt8} | quantiser_options
        quantization.quantize_static(model, model, Samples(graph.inputs), **options)
    for name, value in graph.inputs.items():
        np.save(folder / name, value)
    return Case(model, {name: folder / f"{name}.npy" for name in graph.inputs}, evaluate(model, graph.inputs))
