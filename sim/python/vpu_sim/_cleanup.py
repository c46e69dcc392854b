"""Leaves no temporary file behind, however a call is ended."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

# It waits until this process writes to it or ends. The second try is for what a dying child still wrote.
JANITOR = 'read -r _; rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }'


class Ended(BaseException):
    """Unwinds a call, as `KeyboardInterrupt` does."""


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """A signal that would end the process at once does so after the block's cleanups."""
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in ENDING_SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    caught: list[int] = []
    owner = os.getpid()

    def unwind(number: int, _: object) -> None:
        if os.getpid() != owner:  # a fork has no block to leave
            signal.signal(number, signal.SIG_DFL)
            os.kill(os.getpid(), number)
        caught.append(number)
        if len(caught) == 1:
            raise Ended

    try:
        for number in taken:
            signal.signal(number, unwind)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if caught:
            os.kill(os.getpid(), caught[0])


@contextmanager
def temporary_path(folder: Path, prefix: str) -> Iterator[Path]:
    """A name for a file or a folder. Another process removes it, since only the main thread sees signals."""
    path = folder.absolute() / f"{prefix}{os.urandom(8).hex()}"
    with unwinding_on_signals():
        janitor = subprocess.Popen(
            ["/bin/sh", "-c", JANITOR, "sh", path],
            env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])},
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            yield path
        finally:
            janitor.communicate(b"\n")
