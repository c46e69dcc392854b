"""Prints the seconds of OpenVINO's fastest fp32 inference of a ResNet-18 on this CPU, out of N.

scripts/benchmark runs it with a Python that has OpenVINO. The weights are random, and each batch
normalisation is folded into a bias.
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
    request = openvino.compile_model(resnet18(), "CPU", settings).create_infer_request()
    image = random.normal(size=IMAGE_SHAPE).astype(np.float32)
    times_s = []
    for _ in range(int(sys.argv[1])):
        start_s = time.perf_counter()
        request.infer([image])
        times_s.append(time.perf_counter() - start_s)
    print(min(times_s))


if __name__ == "__main__":
    main()
