"""Runs other programs, and writes files in one step."""

import contextlib
import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, TextIO

from .._errors import Error


class ToolError(Error):
    """A failure that the user can act on. Its text is the whole message."""


@contextlib.contextmanager
def reporting_files() -> Iterator[None]:
    """A full disk or a file that cannot be read is the user's to mend."""
    try:
        yield
    except OSError as error:
        raise ToolError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


@functools.cache
def callers_stderr() -> TextIO | None:
    """A Python call keeps the program's standard error for its exceptions, and lends its own."""
    with contextlib.suppress(KeyError, ValueError, OSError):
        return open(int(os.environ["VPU_SIM_CALLER_STDERR"]), "w", errors="replace", closefd=False)
    return None


def notices() -> TextIO:
    return callers_stderr() or sys.stderr


def say(message: str) -> None:
    print(f"vpu-sim: {printable(message)}", file=notices(), flush=True)


def text_of(log: IO[bytes]) -> str:
    log.seek(0)
    return log.read().decode(errors="replace").replace("\r\n", "\n").strip()


def run(what: str, command: Sequence[str | Path], folder: Path | None = None, **variables: str) -> None:
    """Runs a command quietly; if it fails, what it printed becomes the error."""
    # A file, because Wine's server would hold a pipe open long after the command has ended.
    with tempfile.TemporaryFile() as log:
        status = subprocess.call(
            command, cwd=folder, env=os.environ | variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        if status != 0:
            raise ToolError(f"{what} failed:\n{text_of(log) or f'exit status {status}'}")


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path to write, which replaces `target` in one step if the block succeeds."""
    if target.is_dir():
        raise ToolError(f"cannot write {target}: it is a folder")
    if target.exists() and not target.is_file():
        raise ToolError(f"cannot write {target}: it is not a regular file")
    real = target.resolve()
    try:
        staging = tempfile.TemporaryDirectory(prefix=".partial-", dir=real.parent)
    except OSError as error:
        raise ToolError(f"cannot write {target}: {error.strerror}") from error
    with staging:
        draft = Path(staging.name, real.name)
        yield draft
        draft.replace(real)
