"""Times inferences as benchmark_app does: on tensors that are filled, by OpenVINO's own clock."""

import statistics
import time
from array import array
from collections.abc import Callable

import numpy as np
import openvino as ov

from .protocol import Json

WARM_UP_S = 0.5  # an NPU reaches its full clocks after 0.3 s of work
MEASURE_S = 1.0
LEAST_ROUNDS = 5  # of all requests, however slow the model
PROFILED_RUNS = 9

# Whether to start one more inference, given how many have been started and the seconds since the first.
GoesOn = Callable[[int, float], bool]


def repeat(queue: ov.AsyncInferQueue, goes_on: GoesOn) -> tuple["array[float]", float]:
    """The latency of each inference in milliseconds, and how many ended in a second."""
    latencies_ms, start = array("d"), time.perf_counter()
    if len(queue) == 1:
        request = queue[0]
        while goes_on(len(latencies_ms), time.perf_counter() - start):
            request.infer(share_outputs=True)
            latencies_ms.append(request.latency)
        return latencies_ms, 1000 * len(latencies_ms) / sum(latencies_ms)

    requests, in_flight = list(queue), set[int]()
    while goes_on(len(latencies_ms) + len(in_flight), time.perf_counter() - start):
        if (idle := queue.get_idle_request_id()) in in_flight:
            latencies_ms.append(requests[idle].latency)
        in_flight.add(idle)
        queue.start_async()
    queue.wait_all()
    elapsed_s = time.perf_counter() - start
    latencies_ms.extend(requests[number].latency for number in in_flight)
    return latencies_ms, len(latencies_ms) / elapsed_s


def measure(queue: ov.AsyncInferQueue, iterations: int | None, has_clocks_to_raise: bool) -> Json:
    most_warm_ups = iterations if iterations and not has_clocks_to_raise else float("inf")
    repeat(queue, lambda count, time_s: count < len(queue) or (time_s < WARM_UP_S and count < most_warm_ups))
    least, least_s = (iterations, 0.0) if iterations else (LEAST_ROUNDS * len(queue), MEASURE_S)
    latencies_ms, throughput_fps = repeat(queue, lambda count, time_s: count < least or time_s < least_s)

    latencies_us = 1000 * np.asarray(latencies_ms)
    fastest, low, median, high, slowest = np.percentile(latencies_us, [0, 10, 50, 90, 100]).round(3).tolist()
    spread = {"least": fastest, "mean": round(float(latencies_us.mean()), 3), "most": slowest}
    return {
        "latency_us": {"end_to_end": median},
        "range_us": {"end_to_end": [low, high]},
        "latency_spread_us": {name: {"end_to_end": value} for name, value in spread.items()},
        "throughput_fps": throughput_fps,
        "requests": len(queue),
        "iterations": len(latencies_us),
    }


def profile(request: ov.InferRequest, runs: int) -> list[Json]:
    """The median times of each layer. They are slow to read, so these are inferences of their own."""
    profiles = []
    for _ in range(runs):
        request.infer(share_outputs=True)
        profiles.append(request.profiling_info)
    return [
        {
            "name": rows[0].node_name,
            "type": rows[0].node_type,
            "engine": rows[0].exec_type,
            "latency_us": round(1e6 * statistics.median(row.real_time.total_seconds() for row in rows), 3),
            "busy_us": round(1e6 * statistics.median(row.cpu_time.total_seconds() for row in rows), 3),
        }
        for rows in zip(*profiles, strict=True)
    ]
