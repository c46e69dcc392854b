"""Whole networks go through Intel's compiler and the simulator, and must give what OpenVINO's CPU gives."""

import hashlib

import numpy as np
import openvino as ov
import pytest
from blobs import CACHE, blob_of, outputs_of
from openvino import opset14 as ops
from openvino_graph import CORE, IN_FP32

from networks import environment
from vpu_sim._intel.options import Options
from vpu_sim._intel.tools import run

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("platform", ["3720", "4000", "5010"])]

EXPORTER = environment.REQUIREMENTS.with_name("whole.py")
TOLERANCE = 0.01  # that of --expect


def exported(network):
    """The model and its inputs. Exporting takes up to a minute, so they are kept."""
    folder = CACHE / f"{network}-{hashlib.sha256(EXPORTER.read_bytes()).hexdigest()[:12]}"
    if not (folder / "inputs.npz").exists():
        environment.install()
        folder.mkdir(parents=True, exist_ok=True)
        variables = environment.OFFLINE | {"HF_HUB_OFFLINE": "0", "YOLO_CONFIG_DIR": str(folder)}
        command = [*environment.python(), "-m", "networks.whole", network, folder]
        run(f"exporting {network}", command, EXPORTER.parents[1], **variables)
    return CORE.read_model(folder / "model.xml"), dict(np.load(folder / "inputs.npz"))


def on_the_cpu(model, inputs):
    return CORE.compile_model(model, "CPU", IN_FP32)(inputs).to_tuple()


def errors(outputs, references):
    pairs = list(zip(outputs, references, strict=True))
    assert all(got.shape == wanted.shape for got, wanted in pairs)
    return np.array([np.linalg.norm(got - wanted) / np.linalg.norm(wanted) for got, wanted in pairs])


@pytest.fixture
def simulated(vpu_sim, tmp_path, platform):
    def compute(model, inputs):
        got, _ = outputs_of(vpu_sim, blob_of(model, Options(platform), tmp_path), inputs, tmp_path)
        return [got[port.any_name] for port in model.outputs]

    return compute


@pytest.mark.parametrize("network", ["camera", "whisper_encoder", "whisper_decoder", "dinov2_small", "detr"])
def test_a_trained_network(simulated, network):
    model, inputs = exported(network)
    found = errors(simulated(model, inputs), on_the_cpu(model, inputs))
    print(found)
    assert all(found < TOLERANCE)


def test_yolo11n_in_int8(simulated):
    """Two right results round differently, so they are up to sqrt(2) times the quantisers' noise apart."""
    model, inputs = exported("yolo11n_int8")
    wanted = on_the_cpu(model, inputs)
    noise = errors(on_the_cpu(*exported("yolo11n_float")), wanted)
    mirrored = errors(on_the_cpu(model, {"input0": inputs["input0"][..., ::-1].copy()}), wanted)
    found = errors(simulated(model, inputs), wanted)
    print(found, noise, mirrored)
    assert all(found < np.sqrt(2) * noise)
    assert all(mirrored > 4 * noise)


def test_an_ssd_with_its_suppression(simulated):
    """Rounding reorders scores that nearly tie, so the CPU chooses from the simulator's own boxes."""
    model, inputs = exported("ssd_with_nms")
    *dense, kept = simulated(model, inputs)
    found = errors(dense, on_the_cpu(model, inputs)[:2])
    print(found)
    assert all(found < TOLERANCE)

    node = model.get_results()[2].input_value(0).get_node()
    parameters = [ops.parameter(array.shape, np.float32) for array in dense]
    for index, parameter in enumerate(parameters):
        node.input(index).replace_source_output(parameter.output(0))
    assert np.array_equal(kept, on_the_cpu(ov.Model([node.output(0)], parameters), dense)[0])
