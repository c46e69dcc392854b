"""The marker and the fixture `virtual_npu`, which put the virtual NPU into pytest's own process."""

import ctypes
import json
import os
import subprocess
import sys
from typing import TYPE_CHECKING

import pytest

from ._process import find_program

if TYPE_CHECKING:
    from ._results import RunResult

NAME = "virtual_npu"  # a project may well have an `npu` of its own, for the real chip
SOCKET_VARIABLE = "VPU_SIM_DEVICE"
# Under `exec`, it tells how to reach the device, and keeps that up until it reads a line or pytest ends.
HOLDER = f'printf "%s\\n" "${SOCKET_VARIABLE}" "$LD_LIBRARY_PATH"; read -r _'
DRIVER = pytest.StashKey[ctypes.CDLL]()


class Npu:
    """What the current test has run on the NPU."""

    def __init__(self, driver: ctypes.CDLL) -> None:
        self._driver = driver
        self._runs: list[RunResult] = []

    @property
    def runs(self) -> "list[RunResult]":
        """A result for each model, as `vpu_sim.run` gives for its blob."""
        from ._results import RunResult  # NumPy would slow every start of pytest

        reports = self._driver.vpu_sim_take_reports()
        if reports is None:
            pytest.fail("the virtual NPU is lost", pytrace=False)
        for report in json.loads(reports):
            if report not in (run.json for run in self._runs):
                self._runs.append(RunResult.of(report, {}))
        return list(self._runs)


NPU = pytest.StashKey[Npu]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup(NAME, "vpu-sim's virtual NPU")
    group.addoption("--virtual-npu", metavar="CHIP", help="a platform, a built-in config or a YAML file")
    group.addoption("--virtual-npu-timing-only", action="store_true", help="compute no values")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{NAME}(within_ms=None): the test must run a model on the NPU, and none that takes longer"
    )


def exec_options(config: pytest.Config) -> list[str]:
    options = [f"--config={chip}"] if (chip := config.getoption("--virtual-npu")) else []
    return [*options, "--timing-only"] if config.getoption("--virtual-npu-timing-only") else options


def start_device(config: pytest.Config) -> None:
    holder = subprocess.Popen(
        [find_program(), "exec", *exec_options(config), "--", "sh", "-c", HOLDER],
        env={"VPU_SIM_PYTHON": sys.executable} | os.environ,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,  # fixtures may still need the device after Ctrl-C
    )
    variables = pytest.MonkeyPatch()

    def stop() -> None:
        variables.undo()
        holder.communicate(b"\n")

    config.add_cleanup(stop)
    assert holder.stdout
    for name in (SOCKET_VARIABLE, "LD_LIBRARY_PATH"):
        value = os.fsdecode(holder.stdout.readline().rstrip(b"\n"))
        if not value:
            raise pytest.UsageError("the virtual NPU did not start")
        variables.setenv(name, value)


def driver_of(config: pytest.Config) -> ctypes.CDLL:
    if DRIVER not in config.stash:
        if exec_options(config) or SOCKET_VARIABLE not in os.environ:
            start_device(config)
        elif hasattr(config, "workerinput"):
            raise pytest.UsageError("parallel tests need an NPU each: use --virtual-npu, not vpu-sim exec")
        # OpenVINO then finds it by its name among the libraries that are loaded.
        driver = ctypes.CDLL(f"{os.environ['LD_LIBRARY_PATH'].split(':')[0]}/libze_loader.so.1")
        driver.vpu_sim_take_reports.restype = ctypes.c_char_p
        config.stash[DRIVER] = driver
    return config.stash[DRIVER]


def wants_npu(item: pytest.Item) -> bool:
    return item.get_closest_marker(NAME) is not None or NAME in getattr(item, "fixturenames", ())


def pytest_collection(session: pytest.Session) -> None:
    """With an option, the device is there already for a module that looks for it as it is imported."""
    if exec_options(session.config):
        driver_of(session.config)


def pytest_collection_finish(session: pytest.Session) -> None:
    """Before any fixture, which may compile a model for a whole module."""
    if any(map(wants_npu, session.items)):
        driver_of(session.config)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if wants_npu(item):
        driver = driver_of(item.config)
        driver.vpu_sim_take_reports()  # those of earlier tests
        item.stash[NPU] = Npu(driver)


@pytest.fixture
def virtual_npu(request: pytest.FixtureRequest) -> Npu:
    """The virtual NPU. Its `runs` are the results of the models that this test has run on it."""
    return request.node.stash[NPU]  # type: ignore[no-any-return]


def check(runs: "list[RunResult]", within_ms: float | None = None) -> None:
    if not runs:
        pytest.fail("the test ran nothing on the NPU", pytrace=False)
    slowest = max(runs, key=lambda run: run.latency_us.end_to_end)
    latency_ms = slowest.latency_us.end_to_end / 1e3
    if within_ms is not None and not latency_ms <= within_ms:
        name, chip = slowest.json["blob"]["network"], slowest.json["chip"]["name"]
        pytest.fail(f"{name} takes {latency_ms:.3f} ms on {chip}, over {within_ms} ms", pytrace=False)


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    if marker := item.get_closest_marker(NAME):
        check(item.stash[NPU].runs, *marker.args, **marker.kwargs)
