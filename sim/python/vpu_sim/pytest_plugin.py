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
        self._runs: list[tuple[RunResult, float]] = []

    @property
    def runs(self) -> "list[RunResult]":
        """A result for each model, as `vpu_sim.run` gives for its blob."""
        return [run for run, _ in self._timed_runs()]

    def _timed_runs(self) -> "list[tuple[RunResult, float]]":
        """Each with the milliseconds of a request, which for a batch that OpenVINO splits is several runs."""
        from ._results import RunResult  # NumPy would slow every start of pytest

        models = self._driver.vpu_sim_take_reports()
        if models is None:
            pytest.fail("the virtual NPU is lost", pytrace=False)
        for model in json.loads(models):
            run = RunResult.of(model["report"], {})
            timed = run, max(run.latency_us.end_to_end, model["batch_us"]) / 1e3
            if timed not in self._runs:
                self._runs.append(timed)
        return self._runs

    def check(self, within_ms: float | None = None) -> None:
        """Fails the test if it has run nothing, or a model that takes longer."""
        if not self._timed_runs():
            pytest.fail("the test ran nothing on the NPU", pytrace=False)
        slowest, latency_ms = max(self._runs, key=lambda timed: timed[1])
        if within_ms is not None and not latency_ms <= within_ms:
            name, chip = slowest.json["blob"]["network"], slowest.json["chip"]["name"]
            pytest.fail(f"{name} takes {latency_ms:.3f} ms on {chip}, over {within_ms} ms", pytrace=False)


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
        library = "libze_loader.so.1"  # once it is loaded, OpenVINO finds it by this name
        if config.getoption("--virtual-npu") or SOCKET_VARIABLE not in os.environ:
            start_device(config)
            library = f"{os.environ['LD_LIBRARY_PATH'].split(':')[0]}/{library}"
        elif exec_options(config):
            raise pytest.UsageError("under vpu-sim exec, give --timing-only to that")
        elif hasattr(config, "workerinput"):
            raise pytest.UsageError("parallel tests need an NPU each: use --virtual-npu, not vpu-sim exec")
        driver = ctypes.CDLL(library)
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


def npu_of(item: pytest.Item) -> Npu:
    return item.stash.setdefault(NPU, Npu(driver_of(item.config)))


@pytest.fixture
def virtual_npu(request: pytest.FixtureRequest) -> Npu:
    """The virtual NPU. Its `runs` are the results of the models that this test has run on it."""
    return npu_of(request.node)


@pytest.hookimpl(specname="pytest_runtest_call", tryfirst=True)
def pytest_forget_earlier_runs(item: pytest.Item) -> None:
    """Also those of fixtures, since the order of the tests decides which of them sets up a shared one."""
    if wants_npu(item):
        driver_of(item.config).vpu_sim_take_reports()


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    if marker := item.get_closest_marker(NAME):
        npu_of(item).check(*marker.args, **marker.kwargs)
