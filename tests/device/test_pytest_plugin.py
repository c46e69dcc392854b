"""A user's own tests, with the marker and the fixture `virtual_npu`."""

import os
import re
import subprocess
import sys

import pytest

USERS_TESTS = """
import os, pytest
from applications import imported

os.environ["LD_LIBRARY_PATH"] = "as-opencv-does:" + os.environ.get("LD_LIBRARY_PATH", "")

@pytest.fixture(scope="module")
def model():
    model = imported("tiny-cnn.5010.blob")
    model()
    return model

@pytest.mark.virtual_npu
def test_idle(model):
    pass

@pytest.mark.virtual_npu(within_ms=5)
def test_quick(model):
    model()

@pytest.mark.virtual_npu(within_ms=0.01)
def test_too_slow(model):
    model()

def test_fixture(virtual_npu, model):
    assert virtual_npu.runs == []
    model()
    model()
    (run,) = virtual_npu.runs
    assert run.json["blob"]["platform"] == "5010" and 0 < run.latency_us.device < run.latency_us.end_to_end
"""


@pytest.fixture
def users_pytest(vpu_sim_binary, tmp_path):
    def run(*options, tests=USERS_TESTS, under=()):
        (tmp_path / "test_users.py").write_text(tests)
        command = [*under, sys.executable, "-m", "pytest", "-p", "vpu_sim.pytest_plugin", "-rA", *options]
        variables = {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "VPU_SIM_BINARY": str(vpu_sim_binary),
            "COLUMNS": "200",
        }
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True, check=False
        )

    return run


@pytest.mark.parametrize("is_under_exec", [False, True])
def test_the_marker_gates_use_and_latency(users_pytest, vpu_sim_binary, is_under_exec):
    if is_under_exec:
        done = users_pytest(under=[vpu_sim_binary, "exec", "--platform=5010", "--"])
    else:
        done = users_pytest("--virtual-npu=5010")
    assert re.findall(r"PASSED \S+::(\w+)", done.stdout) == ["test_quick", "test_fixture"]
    assert re.search(r"FAILED \S+::test_too_slow.* takes 0\.\d+ ms on .*, over 0.01 ms", done.stdout)
    assert re.search(r"FAILED \S+::test_idle.* ran nothing on the NPU", done.stdout)


def test_a_marker_alone_starts_the_device(users_pytest):
    assert users_pytest("-k", "quick", tests=USERS_TESTS.replace("5010", "4000")).returncode == 0


def test_a_split_batch_is_gated_whole(users_pytest):
    tests = """
import openvino, pytest, applications
@pytest.mark.virtual_npu(within_ms=0.5)
@pytest.mark.parametrize("batch", [1, 32])
def test_it(batch):
    openvino.compile_model(applications.convolution(batch), "NPU", {"NPU_BATCH_MODE": "PLUGIN"})()
"""
    assert re.findall(r"(PASSED|FAILED) \S+\[(\d+)", users_pytest(tests=tests).stdout) == [
        ("PASSED", "1"),
        ("FAILED", "32"),
    ]


def test_an_option_cannot_silently_replace_the_chip_of_exec(users_pytest, vpu_sim_binary):
    done = users_pytest("--virtual-npu-timing-only", under=[vpu_sim_binary, "exec", "--platform=5010", "--"])
    assert done.returncode == pytest.ExitCode.USAGE_ERROR


def test_other_tests_see_no_device(users_pytest):
    tests = "import openvino\ndef test_it(): assert 'NPU' not in openvino.Core().available_devices"
    assert users_pytest(tests=tests).returncode == 0


def test_a_wrong_chip_is_a_usage_error(users_pytest):
    done = users_pytest("--virtual-npu=nonesuch")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "'nonesuch' is neither a file nor a built-in config" in done.stderr
