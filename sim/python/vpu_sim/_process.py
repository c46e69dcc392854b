"""Finds the program, and starts and kills its processes."""

import functools
import importlib.metadata
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Self

from ._errors import Crash


@functools.cache
def installed_program() -> Path:
    """The wheel holds one copy, as its command, so that the command starts without Python."""
    site = Path(__file__).parent.parent
    places = [site / "bin" / "vpu-sim"]  # under pip install --target, whose record is wrong
    for wheel in importlib.metadata.distributions(name="vpu-sim"):
        places[:0] = [Path(file.locate()) for file in wheel.files or [] if file.name == "vpu-sim"]
    for place in places:
        if place.is_file():
            return place.resolve()
    raise Crash("the vpu-sim program is missing: install the package with pip, or set VPU_SIM_BINARY")


def find_program() -> Path:
    chosen = os.environ.get("VPU_SIM_BINARY")
    return Path(chosen).absolute() if chosen else installed_program()


@contextmanager
def lending_stderr() -> Iterator[int]:
    """A copy of this process's standard error, on which a download or a long compilation is announced."""
    copy = os.dup(2) if sys.__stderr__ and not sys.__stderr__.closed else os.open(os.devnull, os.O_WRONLY)
    try:
        yield copy
    finally:
        os.close(copy)


class Launcher:
    """The processes of one call, which another thread can kill."""

    def __init__(self) -> None:
        self.folder = Path.cwd()
        self.environment: dict[str, str] = {}  # beyond this process's
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._killed = False

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        """Another process gets a launcher of its own."""
        return type(self), ()

    def run(
        self, arguments: Sequence[str], folder: Path, inherited: Sequence[int] = ()
    ) -> subprocess.CompletedProcess[bytes]:
        with self._start(arguments, folder, inherited) as process:
            try:
                output, messages = process.communicate()
            finally:
                process.terminate()  # it finishes the file that it writes, and its workers die with it
                process.wait()
                with self._lock:
                    self._running.remove(process)
        if self._killed:
            raise CancelledError
        return subprocess.CompletedProcess(arguments, process.returncode, output, messages)

    def kill(self) -> None:
        with self._lock:
            self._killed = True
            for process in self._running:
                process.terminate()

    def _start(
        self, arguments: Sequence[str], folder: Path, inherited: Sequence[int]
    ) -> subprocess.Popen[bytes]:
        program = find_program()
        with self._lock, lending_stderr() as lent:
            if self._killed:
                raise CancelledError
            try:
                process = subprocess.Popen(
                    [program, *arguments],
                    cwd=folder,
                    env={"VPU_SIM_PYTHON": sys.executable}
                    | os.environ
                    | self.environment
                    | {"VPU_SIM_CALLER": str(os.getpid()), "VPU_SIM_CALLER_STDERR": str(lent)},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    pass_fds=[*inherited, lent],
                )
            except OSError as error:
                raise Crash(f"cannot start {program}: {error.strerror}") from error
            self._running.add(process)
        return process


# Set in a thread that works for a `Request`.
request_launcher: ContextVar[Launcher] = ContextVar("request_launcher")
