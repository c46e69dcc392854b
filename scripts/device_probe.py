"""Usage: vpu-sim exec -- python device_probe.py

For scripts/benchmark. Runs a model that takes next to no computing on the NPU, and prints as JSON the median
microseconds of an inference, and the megabytes by which 10,000 more grow all processes under `exec`.
"""

import json
import statistics
import time

import numpy as np
import openvino as ov
import psutil
from openvino import opset13 as ops


def resident_mb() -> float:
    launcher = psutil.Process().parent()
    processes = [launcher, *launcher.children(recursive=True)]
    return float(sum(process.memory_info().rss for process in processes)) / 1e6


def main() -> None:
    x = ops.parameter([1, 16], np.float16)
    request = ov.compile_model(ov.Model([ops.relu(x)], [x], "relu"), "NPU").create_infer_request()
    values = np.ones((1, 16), np.float16)
    times_us = []
    for _ in range(1000):
        start_s = time.perf_counter()
        request.infer([values])
        times_us.append((time.perf_counter() - start_s) * 1e6)
    before_mb = resident_mb()
    for _ in range(10_000):
        request.infer([values])
    print(json.dumps({"median_us": statistics.median(times_us), "growth_mb": resident_mb() - before_mb}))


if __name__ == "__main__":
    main()
