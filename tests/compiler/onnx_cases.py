"""Writes a model into a folder, and compares what its blob computes with what ONNX Runtime does."""

import json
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
    quantisation_error: float  # of those outputs against the float model's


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
    return dict(
        zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True)
    )


def largest_error(outputs, references):
    errors = []
    for name, value in references.items():
        expected = value.astype(np.float64)
        assert outputs[name].shape == expected.shape
        errors.append(np.linalg.norm(outputs[name] - expected) / max(np.linalg.norm(expected), 1e-30))
    return np.max(errors)


def write_case(build, folder, quantised=False, opset=20, **quantiser_options):
    graph = Graph()
    build(graph)
    folder.mkdir(parents=True, exist_ok=True)
    model = folder / "model.onnx"
    onnx.save(graph.model(opset), model)
    outputs = exact = evaluate(model, graph.inputs)
    if quantised:
        options = {"per_channel": True, "activation_type": quantization.QuantType.QUInt8} | quantiser_options
        quantization.quantize_static(model, model, Samples(graph.inputs), **options)
        outputs = evaluate(model, graph.inputs)
    for name, value in graph.inputs.items():
        np.save(folder / name, value)
    inputs = {name: folder / f"{name}.npy" for name in graph.inputs}
    return Case(model, inputs, outputs, largest_error(outputs, exact))


def succeeds(result):
    assert result.returncode == 0, (
        f"{' '.join(map(str, result.args))}\n{result.stderr}{result.stdout[-1500:]}"
    )
    return result.stdout


def compile_case(vpu_sim, case, *options):
    blob = case.model.with_suffix(".blob")
    succeeds(vpu_sim("compile", case.model, "-o", blob, *options))
    return blob


def worst_error(vpu_sim, case, options=(), chip=()):
    """Compiles, checks and runs the model. Gives the largest relative L2 error among its outputs."""
    blob, folder = compile_case(vpu_sim, case, *options, *chip), case.model.parent / "computed"
    succeeds(vpu_sim("check", blob, *chip))
    inputs = [f"--input={name}={path}" for name, path in case.inputs.items()]
    succeeds(vpu_sim("run", blob, *chip, *inputs, "--output-dir", folder, "--threads=1"))
    return largest_error({name: np.load(folder / f"{name}.npy") for name in case.outputs}, case.outputs)


def device_us(vpu_sim, blob, *chip):
    return json.loads(succeeds(vpu_sim("run", blob, *chip, "--json", "-")))["latency_us"]["device"]
