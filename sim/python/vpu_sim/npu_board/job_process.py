"""A job's process. It reads `order.json` in its folder, and writes into `results`."""

import ctypes
import json
import os
import re
import sys
import threading
import time
from pathlib import Path

from .protocol import BAD_INPUT, FINE, HOST_FAULT, Refusal

PULSE_S = 0.25  # seldom, so as not to disturb a measurement


def peak_memory_bytes() -> int:
    if sys.platform == "win32":
        counters = (ctypes.c_size_t * 9)()  # PROCESS_MEMORY_COUNTERS; the second is PeakWorkingSetSize
        ctypes.windll.psapi.GetProcessMemoryInfo(ctypes.c_void_p(-1), counters, ctypes.sizeof(counters))
        return int(counters[1])
    return 1024 * int(re.findall(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())[0])


def pulse(server: int) -> None:
    """Tells the server how much memory we hold, and ends this process if the server is gone."""
    try:
        os.write(server, b"%d\n" % peak_memory_bytes())
    except OSError:
        os._exit(HOST_FAULT)


def keep_pulse(server: int) -> None:
    while True:
        pulse(server)
        time.sleep(PULSE_S)


def reason_in(error: RuntimeError) -> str:
    """OpenVINO's message on one line, without the places in its source."""
    return " ".join(re.sub(r"(Exception from|Check '.*' failed at) \S+:\d+:", " ", str(error)).split())


def work() -> int:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # OpenVINO works without it
    from .device import describe, run_job

    if not (order := json.loads(Path("order.json").read_bytes())):
        Path("results/board.json").write_text(json.dumps(describe()))
        return FINE
    try:
        run_job(order, Path("results"))
    except Refusal as refusal:
        raise Refusal(f"{order['model']['name']}: {refusal}") from refusal
    except RuntimeError as error:
        if re.search("DEVICE_LOST|UNINITIALIZED|No available (backend|devices)", reason := reason_in(error)):
            print(f"vpu-sim: the NPU was lost: {reason}", file=sys.stderr)
            return HOST_FAULT
        raise Refusal(f"{order['model']['name']}: the board's OpenVINO cannot run it: {reason}") from error
    return FINE


def main() -> None:
    server = os.dup(1)
    os.dup2(2, 1)  # OpenVINO and drivers print too
    threading.Thread(target=keep_pulse, args=[server], daemon=True).start()
    try:
        status = work()
    except Refusal as refusal:
        sys.stderr.buffer.write(f"vpu-sim: {refusal}\n".encode(errors="replace"))
        status = BAD_INPUT
    pulse(server)
    sys.exit(status)
