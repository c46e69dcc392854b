"""Usage: openvino_inference.py MODEL SAMPLES.npy

Prints the seconds of OpenVINO's fastest fp32 inference on this CPU, out of two for each stacked sample.
scripts/benchmark runs it with a Python that has OpenVINO. MODEL is a file, or `resnet18` for one that is
built here, with random weights and each batch normalisation folded into a bias.
"""

import importlib
import sys
import time
from typing import Any

import numpy as np

# OpenVINO is not among the project's requirements, so the type checker cannot see it.
openvino = importlib.import_module("openvino")
ops = importlib.import_module("openvino.opset13")
random = np.random.default_rng(0)
IMAGE_SHAPE = (1, 3, 224, 224)


def weights(*shape: int) -> Any:
    return ops.constant(random.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype(np.float32))


def convolution(x: Any, channels: int, kernel: int, stride: int) -> Any:
    padding = [kernel // 2] * 2
    filters = weights(channels, x.shape[1], kernel, kernel)
    return ops.add(
        ops.convolution(x, filters, [stride] * 2, padding, padding, [1, 1]), weights(1, channels, 1, 1)
    )


def resnet18() -> Any:
    image = ops.parameter(IMAGE_SHAPE, np.float32)
    x = ops.max_pool(ops.relu(convolution(image, 64, 7, 2)), [2, 2], [1, 1], [1, 1], [1, 1], [3, 3]).output(0)
    for channels in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = channels // x.shape[1]
        shortcut = x if stride == 1 else convolution(x, channels, 1, stride)
        x = convolution(ops.relu(convolution(x, channels, 3, stride)), channels, 3, 1)
        x = ops.relu(ops.add(x, shortcut))
    scores = ops.matmul(ops.reduce_mean(x, [2, 3]), weights(1000, 512), False, True)
    return openvino.Model([ops.add(scores, weights(1, 1000))], [image])


def main() -> None:
    settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    model = resnet18() if sys.argv[1] == "resnet18" else sys.argv[1]
    request = openvino.compile_model(model, "CPU", settings).create_infer_request()
    times_s = []
    for image in 2 * list(np.load(sys.argv[2])):
        start_s = time.perf_counter()
        request.infer([image])
        times_s.append(time.perf_counter() - start_s)
    print(min(times_s))


if __name__ == "__main__":
    main()
