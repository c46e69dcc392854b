"""Compiles models that the corpus lacks, and compares their outputs with ONNX's reference evaluator."""

import subprocess
import sys
from pathlib import Path

import fresh_networks as networks
import fresh_operators as operators
import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnx_graph import Graph

pytestmark = pytest.mark.slow

COMPILE = Path(__file__).resolve().parents[2] / "scripts" / "compile-model"

NETWORKS = [
    (networks.mobilenet_v3, "3720"),
    (networks.squeezenet, "3720"),
    (networks.gpt2, "3720"),
    (networks.shufflenet_v2, "4000"),
    (networks.yolo_v8, "4000"),
    (networks.swin, "4000"),
    (networks.distilbert, "4000"),
    (networks.efficientnet, "5010"),
    (networks.unet, "5010"),
    (networks.llama, "5010"),
    (networks.long_attention, "5010"),
    (networks.convnext, "5020"),
    (networks.densenet, "5020"),
]

OPERATORS = [
    (operators.activations, "3720"),
    (operators.elementwise, "4000"),
    (operators.reductions, "4000"),
    (operators.normalisations, "4000"),
    (operators.movement, "3720"),
    (operators.resampling, "4000"),
    (operators.recurrent, "4000"),
    (operators.recurrent, "5010"),
]


def label(value):
    return getattr(value, "__name__", value)


@pytest.fixture
def errors_of(vpu_sim, tmp_path):
    """The relative L2 error of each of a model's outputs."""

    def measure(build, platform, *options):
        graph = Graph()
        build(graph)
        model, blob = graph.model(), tmp_path / "model.blob"
        onnx.save(model, tmp_path / "model.onnx")
        command = [COMPILE, tmp_path / "model.onnx", "-o", blob, "--platform", platform, *options]
        subprocess.run([sys.executable, *command], check=True)

        for name, value in graph.inputs.items():
            np.save(tmp_path / name, value)
        inputs = [f"--input={name}={tmp_path / name}.npy" for name in graph.inputs]
        result = vpu_sim("run", blob, *inputs, "--output-dir", tmp_path / "out")
        assert result.returncode == 0, result.stderr

        errors = {}
        for name, value in zip(graph.outputs, ReferenceEvaluator(model).run(None, graph.inputs), strict=True):
            expected = value.astype(np.float64)
            difference = np.load(tmp_path / "out" / f"{name}.npy").reshape(expected.shape) - expected
            errors[name] = np.linalg.norm(difference) / np.linalg.norm(expected)
        return errors

    return measure


def above(tolerance, errors):
    return {name: error for name, error in errors.items() if not error <= tolerance}


@pytest.mark.parametrize(("build", "platform"), NETWORKS, ids=label)
def test_network_matches_the_reference(errors_of, build, platform):
    assert above(3e-3, errors_of(build, platform)) == {}


@pytest.mark.parametrize(("build", "platform"), OPERATORS, ids=label)
def test_each_operator_matches_the_reference(errors_of, build, platform):
    assert above(1e-3, errors_of(build, platform)) == {}


@pytest.mark.parametrize("build", [operators.movement, operators.quantisation], ids=label)
def test_kernels_that_the_compiler_usually_replaces(errors_of, build):
    assert above(1e-3, errors_of(build, "4000", "--set", "NPU_COMPILATION_MODE=ReferenceSW")) == {}
