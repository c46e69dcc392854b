"""Runs in the background, and runs that are stopped."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import CancelledError
from pathlib import Path

import numpy as np
import onnx
import psutil
import pytest
from blob_edits import TRACES
from split_models import looping

import vpu_sim

BLOB = TRACES / "tiny-cnn.4000.blob"
ENDLESS = 100_000_000
TAKING_SIGNALS = ["env", "--default-signal"]  # the tests may have been started with some ignored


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


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_compile_leaves_nothing(vpu_sim_binary, scratch, tmp_path, number):
    onnx.save(looping(), tmp_path / "model.onnx")
    command = [*TAKING_SIGNALS, vpu_sim_binary, "compile", "model.onnx", "-o", "model.vpkg"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as program:
        wait_for(lambda: list(scratch.iterdir()))
        program.send_signal(number)
        assert program.wait(30) == -number
        assert not list(scratch.iterdir())
        assert not program.stderr.read()
    assert [file.name for file in tmp_path.iterdir()] == ["model.onnx"]


@pytest.mark.parametrize(
    ("call", "number"),
    [
        ("run({})", signal.SIGTERM),
        ("run({})", signal.SIGHUP),
        ("exec_async({}).get_result()", signal.SIGTERM),
    ],
)
def test_an_ended_python_leaves_nothing(scratch, call, number):
    script = "import vpu_sim; vpu_sim." + call.format(
        f"open({str(BLOB)!r}, 'rb').read(), iterations={ENDLESS}"
    )
    source = Path(vpu_sim.__file__).parents[1]
    with subprocess.Popen([*TAKING_SIGNALS, sys.executable, "-c", script], cwd=source) as python:
        try:
            children = wait_for(lambda: simulators_of(python.pid))
            python.send_signal(number)
            assert python.wait(30) == -number
        finally:
            python.kill()
    wait_for(lambda: all(map(has_ended, children)) and not list(scratch.iterdir()))


def test_a_call_gives_the_signals_back():
    before = signal.getsignal(signal.SIGTERM)
    vpu_sim.run(BLOB)
    assert signal.getsignal(signal.SIGTERM) == before


@pytest.mark.parametrize(("given", "seen"), [(None, "1"), ("0", "0")])
@pytest.mark.parametrize("caller", ["program", "python"])
def test_onnx_runtime_starts_without_telemetry(vpu_sim_binary, tmp_path, monkeypatch, caller, given, seen):
    """A module of its name tells what the real one would find."""
    (tmp_path / "onnxruntime.py").write_text(
        "import os, sys; sys.exit('found ' + os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}:{Path(vpu_sim.__file__).parents[1]}")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    if given:
        monkeypatch.setenv("ORT_DISABLE_TELEMETRY", given)
    command = {
        "program": [vpu_sim_binary, "compile", "model.onnx", "-o", "model.vpkg"],
        "python": [sys.executable, "-c", "import vpu_sim; vpu_sim.compile('model.onnx')"],
    }[caller]
    assert (
        f"found {seen}"
        in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stderr
    )
