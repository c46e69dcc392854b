"""Other people's programs, unchanged."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from applications import normal

from networks import environment

ONNX_RUNTIME = """
import numpy as np, onnxruntime as ort
options = ort.SessionOptions()
options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
npu = ort.InferenceSession("model.onnx", options, [("OpenVINOExecutionProvider", {"device_type": "NPU"})])
cpu = ort.InferenceSession("model.onnx", providers=["CPUExecutionProvider"])
x = {"x": np.random.default_rng(0).normal(size=(1, 3, 32, 32)).astype(np.float32)}
(got,), (expected,) = npu.run(None, x), cpu.run(None, x)
print(np.linalg.norm(got - expected) / np.linalg.norm(expected))
"""

# Random weights, with statistics that keep the picture's signal alive, so that there are scores to compare.
ULTRALYTICS = """
import numpy as np, torch, ultralytics
torch.manual_seed(0)
yolo = ultralytics.YOLO("yolov8n.yaml")
for layer in yolo.model.modules():
    if isinstance(layer, torch.nn.BatchNorm2d):
        layer.momentum = 1
yolo.model.train()(torch.rand(4, 3, 160, 160))
folder = yolo.export(format="openvino", imgsz=160)
image = np.random.default_rng(0).integers(0, 256, (160, 160, 3), np.uint8)
on_npu = ultralytics.YOLO(folder, "detect")
(found,) = on_npu(image, imgsz=160, conf=1e-4, device="intel:npu")
x, network = torch.tensor(image).permute(2, 0, 1)[None] / 255, yolo.model.eval().fuse()
with torch.no_grad():
    outputs = network(x)[0], on_npu.predictor.model(x), network.half()(x.half())[0]
exact, *rounded = (torch.as_tensor(y)[0, 4:].float().clamp(1e-7).log() for y in outputs)
print("results", len(found.boxes), *((scores - exact).square().mean().sqrt().item() for scores in rounded))
"""


def small_network():
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        small (float[1, 3, 32, 32] x) => (float[1, 16, 30, 30] y) { c = Conv(x, w) y = Relu(c) }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(normal(16, 3, 3, 3), "w"))
    return model


@pytest.fixture
def under_exec(vpu_sim, tmp_path):
    """Gives what the command prints, and the report of its one model."""

    def run(*command, options=(), **variables):
        arguments = ["exec", "--reports=reports", *options, "--", *command]
        done = vpu_sim(*arguments, cwd=tmp_path, env=os.environ | variables, timeout=900)
        assert done.returncode == 0, done.stdout + done.stderr
        (report,) = (json.loads(file.read_text()) for file in (tmp_path / "reports").iterdir())
        assert report["application"]["inferences"] > 0
        return done.stdout, report

    return run


@pytest.mark.parametrize(("hint", "requests"), [("latency", 1), ("throughput", 8)])
def test_benchmark_app(under_exec, corpus, hint, requests):
    app = [Path(sys.executable).with_name("benchmark_app"), "-d", "NPU", "-hint", hint, "-niter", "16", "-pc"]
    printed, report = under_exec(*app, "-m", corpus / "ops" / "conv3x3-relu" / "model.xml")
    assert f"OPTIMAL_NUMBER_OF_INFER_REQUESTS: {requests}" in printed
    assert re.search(r"conv +.*EXECUTED.*Convolution.*DPU", printed)
    assert report["application"]["inferences"] == 17


@pytest.mark.slow
def test_onnx_runtimes_openvino_provider(under_exec, tmp_path):
    # It replaces the onnxruntime that the other tests use, and has its own, older OpenVINO.
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "packages"]
    subprocess.run([*pip, "onnxruntime-openvino==1.24.1"], check=True)
    onnx.save(small_network(), tmp_path / "model.onnx")
    printed, _ = under_exec("env", "PYTHONPATH=packages", sys.executable, "-c", ONNX_RUNTIME)
    assert 0 < float(printed.splitlines()[-1]) < 3e-3


@pytest.mark.slow
def test_ultralytics(under_exec, tmp_path):
    environment.install()
    variables = environment.OFFLINE | {"YOLO_CONFIG_DIR": str(tmp_path)}
    printed, _ = under_exec(*environment.python(), "-c", ULTRALYTICS, **variables)
    boxes, error, error_of_fp16 = map(float, re.search("^results (.*)", printed, re.MULTILINE)[1].split())
    assert boxes > 5
    # Random weights amplify rounding, so the measure is what PyTorch itself loses in fp16.
    assert 0 < error <= error_of_fp16 < 0.05
