"""Runs in the background, and runs that are stopped."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import CancelledError
from pathlib import Path

import numpy as np
import psutil
import pytest
from blob_edits import TRACES

import vpu_sim

BLOB = TRACES / "tiny-cnn.4000.blob"
ENDLESS = 100_000_000


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def simulators_of(pid):
    """Those that are well under way."""
    children = psutil.Process(pid).children(recursive=True)
    try:
        return [child for child in children if child.name() == "vpu-sim" and child.cpu_times().user > 0.1]
    except psutil.NoSuchProcess:
        return []


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_requests_keep_the_arrays_that_they_were_given():
    image = np.empty((1, 3, 64, 64), np.float16)
    requests = []
    for value in range(5):
        image[:] = value
        requests.append(vpu_sim.exec_async(BLOB, inputs=image))
    for value, request in enumerate(requests):
        expected = vpu_sim.run(BLOB, inputs=np.full_like(image, value)).outputs["features"]
        np.testing.assert_array_equal(vpu_sim.get_result(request).outputs["features"], expected)
        assert request.done()


def test_get_result_raises_what_run_would(stalling_blob):
    with pytest.raises(vpu_sim.Stall):
        vpu_sim.exec_async(stalling_blob).get_result()


def test_timeout_and_cancel():
    request = vpu_sim.exec_async(BLOB, iterations=ENDLESS)
    wait_for(lambda: simulators_of(os.getpid()))
    with pytest.raises(TimeoutError):
        request.get_result(timeout=0.01)
    assert not request.done()
    request.cancel()
    with pytest.raises(CancelledError):
        request.get_result()


def test_a_killed_program_is_an_exception():
    request = vpu_sim.exec_async(BLOB, iterations=ENDLESS)
    wait_for(lambda: simulators_of(os.getpid()))[0].kill()
    with pytest.raises(vpu_sim.Crash, match="Killed"):
        request.get_result()


def test_a_missing_program_is_an_exception(monkeypatch, tmp_path):
    monkeypatch.setenv("VPU_SIM_BINARY", str(tmp_path / "absent"))
    with pytest.raises(vpu_sim.Crash, match="absent"):
        vpu_sim.run(BLOB)


@pytest.mark.parametrize(
    "call",
    [
        f"vpu_sim.run(blob, iterations={ENDLESS})",
        f"[vpu_sim.exec_async(blob, iterations={ENDLESS}) for _ in range(9)][0].get_result()",
        "vpu_sim.sweep(blob, {'dpu.clock_mhz': '500:900:1'}, requests=256)",
        "vpu_sim.sweep(blob, {'dpu.clock_mhz': '500:900:0.1'}, requests=256, executor=ThreadPoolExecutor(1))",
    ],
)
def test_an_interrupt_ends_the_children(call):
    script = f"""
import signal, vpu_sim
from concurrent.futures import ThreadPoolExecutor
signal.signal(signal.SIGINT, signal.default_int_handler)
blob = open({str(TRACES / "long-chain.4000.blob")!r}, "rb").read()
{call}
"""
    source = Path(vpu_sim.__file__).parents[1]
    with subprocess.Popen([sys.executable, "-c", script], cwd=source, stderr=subprocess.PIPE) as python:
        try:
            children = wait_for(lambda: simulators_of(python.pid))
            python.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in python.communicate(timeout=30)[1]
        finally:
            python.kill()
    wait_for(lambda: all(map(has_ended, children)))
