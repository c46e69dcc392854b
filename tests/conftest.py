"""What the tests of the whole program share: the program, the corpus and the silicon measurements."""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from serving import Board, Server

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_configure():
    """A run in the background starts with these ignored, and so would the programs under test."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def fail_skip_in_ci(report):
    """CI has all the data, so a skip there is a check that was lost."""
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped when CI is set. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_skip_in_ci((yield))


def folder_named_by(variable):
    if not os.environ.get(variable):
        return None
    folder = Path(os.environ[variable]).resolve()
    if not folder.is_dir():
        pytest.fail(f"{variable} names {folder}, which is not a folder", pytrace=False)
    return folder


@pytest.fixture(scope="session", autouse=True)
def no_learned_kernels(tmp_path_factory):
    """What the user has learned stays out of the tests, and the other way round."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VPU_SIM_KERNELS", str(tmp_path_factory.mktemp("learned") / "kernels.txt"))
        yield


@pytest.fixture(scope="session")
def vpu_sim_binary():
    binary = Path(os.environ.get("VPU_SIM_BINARY") or ROOT / "build" / "vpu-sim").resolve()
    if not binary.is_file():
        pytest.fail(f"{binary} does not exist: run scripts/build", pytrace=False)
    return binary


@pytest.fixture(scope="session")
def vpu_sim(vpu_sim_binary):
    """`vpu_sim("run", blob)` gives the CompletedProcess, with text output. Keywords go to subprocess.run."""

    def run(*arguments, **options):
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": 60}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        check = options.pop("check", False)
        return subprocess.run([vpu_sim_binary, *map(str, arguments)], check=check, **(defaults | options))

    return run


@pytest.fixture
def start_server(tmp_path_factory, monkeypatch):
    """The test fails if a server leaks anything."""
    monkeypatch.delenv("VPU_SIM_TOKEN", raising=False)
    with contextlib.ExitStack() as servers:

        def start(kind, command, options, **keywords):
            server = kind(command, tmp_path_factory.mktemp("server"), options, **keywords)
            return servers.enter_context(contextlib.closing(server))

        yield start


@pytest.fixture
def serve(vpu_sim_binary, start_server):
    """`serve("--queue=1")` starts a server."""
    return lambda *options, **keywords: start_server(Server, [vpu_sim_binary, "serve"], options, **keywords)


@pytest.fixture
def serve_board(vpu_sim_binary, start_server):
    """The same for a board. `npu` has the options of `exec`, and `server` is the command that it runs."""

    def start(*options, npu=("--timing-only",), server=(vpu_sim_binary, "serve", "--device=NPU"), **keywords):
        return start_server(Board, [vpu_sim_binary, "exec", *npu, "--", *server], options, **keywords)

    return start


def unpacked(name, archives):
    folder = ROOT / "build" / name
    if not archives and not folder.is_dir():
        pytest.skip("there is no corpus: set VPU_SIM_CORPUS")

    folder.parent.mkdir(exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.is_dir():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            for archive in archives:
                subprocess.run(["tar", "-I", "zstd --long=27", "-xf", archive, "-C", partial], check=True)
            partial.rename(folder)
    return folder


@pytest.fixture(scope="session")
def corpus():
    """The folder of blobs from Intel's compiler."""
    return folder_named_by("VPU_SIM_CORPUS") or unpacked("corpus", sorted(SHARED.glob("corpus/*.tar.zst")))


@pytest.fixture(scope="session")
def validation_blobs(corpus, tmp_path_factory):
    """The folder in which the paths of measurements/validation.csv start."""
    if (corpus / "validation").is_dir():
        return corpus
    folder = tmp_path_factory.mktemp("measured")
    (folder / "nets").symlink_to(corpus / "nets")
    archives = list(SHARED.glob("silicon/validation.tar.zst"))
    (folder / "validation").symlink_to(unpacked("validation", archives) / "validation")
    return folder


@pytest.fixture(scope="session")
def silicon():
    """The folder of measurements from real chips."""
    return folder_named_by("VPU_SIM_SILICON") or ROOT / "measurements"
