"""A job on OpenVINO's device NPU."""

import json
import platform
from pathlib import Path

import numpy as np
import openvino as ov

from .blob import Blob
from .protocol import Json, Refusal
from .stopwatch import PROFILED_RUNS, measure, profile
from .tensors import Inputs, compute, set_shapes

REPORT_SCHEMA = 1
MOST_REQUESTS, MOST_ITERATIONS = 256, 100_000_000


def describe() -> Json:
    core = ov.Core()
    if not any(device.startswith("NPU") for device in core.available_devices):
        raise Refusal(
            f"OpenVINO finds no NPU on this machine, only {', '.join(core.available_devices)}. Install "
            "the NPU's driver, or start the server under 'vpu-sim exec' for a virtual one"
        )
    name = core.get_property("NPU", "FULL_DEVICE_NAME")
    return {
        "name": name,
        "platform": core.get_property("NPU", "DEVICE_ARCHITECTURE"),
        "tiles": core.get_property("NPU", "NPU_MAX_TILES"),
        "cpu": core.get_property("CPU", "FULL_DEVICE_NAME").strip(),
        "os": f"{platform.system()} {platform.release()}",
        "openvino": ov.get_version().partition("-")[0],
        "driver": str(core.get_property("NPU", "NPU_DRIVER_VERSION")),
        "virtual": name.startswith("vpu-sim "),
    }


def count_in(options: Json, name: str, most: int) -> int | None:
    if name in options and not (1 <= options[name] <= most and options[name] % 1 == 0):
        raise Refusal(f"--{name} must be a whole number from 1 to {most}")
    return int(options[name]) if name in options else None


def run_job(order: Json, results: Path) -> None:
    board, cache, options = order["board"], Path(order["cache"]), order["options"]
    iterations = count_in(options, "iterations", MOST_ITERATIONS)
    requests = min(count_in(options, "requests", MOST_REQUESTS) or 1, iterations or MOST_REQUESTS)
    is_stacked = options.get("stacked", False)
    if "outputs" in order["results"] and not order["inputs"]:
        raise Refusal("its outputs need inputs")
    blob = Blob((cache / order["model"]["sha256"]).read_bytes())
    blob.require_fit(board)

    # As a raw blob, it is not tied to the release of OpenVINO that exported it.
    properties = {"NPU_IMPORT_RAW_BLOB": True, "PERF_COUNT": blob.is_profiled}
    queue = ov.AsyncInferQueue(ov.Core().import_model(blob.content, "NPU", properties), requests)
    for request in queue:
        set_shapes(request, order["shapes"])
    inputs = Inputs(queue[0], order["inputs"], cache, is_stacked)
    report: Json = {"schema": REPORT_SCHEMA, "measured": True, "board": board}
    report["blob"] = {"platform": blob.platform, "path": order["model"]["name"]}

    # The outputs come first, so that no repetition can reach them.
    forms, outputs = compute(queue[0], inputs) if order["inputs"] else ([], [])
    for request in queue:
        inputs.fill(request, 0)
    report |= measure(queue, iterations, has_clocks_to_raise=not board["virtual"])
    report["layers"] = profile(queue[0], min(PROFILED_RUNS, report["iterations"])) if blob.is_profiled else []
    if forms:
        report["tensors"] = {"outputs": forms}

    if "report.json" in order["results"]:
        (results / "report.json").write_text(json.dumps(report) + "\n")
    if "outputs" in order["results"]:
        (results / "outputs").mkdir()
        for number, samples in enumerate(outputs):
            np.save(results / f"outputs/{number}.npy", samples if is_stacked else samples[0])
