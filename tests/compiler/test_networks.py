"""Whole networks: their values against ONNX Runtime's."""

import functools

import fresh_networks as fresh
import pytest
import reference_networks as networks
from onnx_cases import worst_error, write_case

# The model, whether it is quantised, and the tolerance.
NETWORKS = {
    "nets/resnet18-fp16": (networks.resnet18, False, 3e-3),
    "nets/resnet18-int8": (networks.resnet18, True, 2e-2),
    "nets/resnet50-fp16-timing": (networks.resnet50, False, 3e-3),
    "nets/resnet50-int8-timing": (networks.resnet50, True, 2e-2),
    "nets/mobilenetv2-fp16": (networks.mobilenet_v2, False, 3e-3),
    "nets/mobilenetv2-int8": (networks.mobilenet_v2, True, 8e-2),
    "ops/encoder": (networks.encoder, False, 3e-3),
}

OTHER_CNNS = ["mobilenet_v3", "efficientnet", "squeezenet", "densenet", "shufflenet_v2", "convnext"]
OTHERS = [*OTHER_CNNS, "yolo_v8", "unet", "swin", "distilbert", "gpt2", "llama", "long_attention"]


@pytest.fixture(scope="module")
def case_of(tmp_path_factory):
    @functools.cache
    def write(name):
        build, quantised, _ = NETWORKS[name]
        return write_case(build, tmp_path_factory.mktemp("network"), quantised)

    return write


@pytest.mark.parametrize("name", NETWORKS)
def test_network_matches_onnx_runtime(vpu_sim, case_of, name):
    assert worst_error(vpu_sim, case_of(name)) <= NETWORKS[name][2]


@pytest.mark.parametrize("name", OTHERS)
def test_other_architecture_matches_onnx_runtime(vpu_sim, tmp_path, name):
    assert worst_error(vpu_sim, write_case(getattr(fresh, name), tmp_path)) <= 3e-3


def test_quantised_encoder_differs_less_than_quantising_does(vpu_sim, tmp_path):
    case = write_case(networks.encoder, tmp_path, quantised=True)
    assert worst_error(vpu_sim, case) <= case.quantisation_error


@pytest.mark.parametrize(("tiles", "cmx_kib"), [(1, 384), (6, 2048)])
def test_network_on_another_chip(vpu_sim, case_of, tiles, cmx_kib):
    chip = [f"--set=tiles={tiles}", f"--set=cmx.size_kib={cmx_kib}"]
    assert worst_error(vpu_sim, case_of("nets/resnet18-fp16"), chip=chip) <= 3e-3


@pytest.mark.parametrize("build", [networks.whisper_encoder, networks.feed_forward, networks.embedding])
def test_network_beyond_cmx_matches_onnx_runtime(vpu_sim, tmp_path, build):
    assert worst_error(vpu_sim, write_case(build, tmp_path)) <= 3e-3
