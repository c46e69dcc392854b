"""The user's cache, and the compiler's results in it, of which the least recently used make room."""

import contextlib
import fcntl
import hashlib
import math
import os
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO

from .tools import ToolError

LIMIT_VARIABLE = "VPU_SIM_CACHE_MB"
DEFAULT_LIMIT_MB = 5000
KEY_DIGITS = 32
ENTRY_NAME = re.compile(rf"[0-9a-f]{{{KEY_DIGITS}}}(\.partial)?")
USING, MAKING = 0, 1

# A path stands for the file's content.
KeyPart = str | bytes | bytearray | memoryview | Path


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "vpu-sim"


def results_folder() -> Path:
    return cache_folder() / "blobs"


def limit_bytes() -> int:
    text = os.environ.get(LIMIT_VARIABLE) or str(DEFAULT_LIMIT_MB)
    with contextlib.suppress(ValueError):
        if 0 <= float(text) * 1e6 < math.inf:
            return int(float(text) * 1e6)
    raise ToolError(f"{LIMIT_VARIABLE} is '{text}', and must be a number of megabytes")


def open_lock(path: Path) -> IO[bytes]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("a+b")
    except OSError as error:
        raise ToolError(
            f"cannot write the cache in {cache_folder()}: {error.strerror}; XDG_CACHE_HOME moves it"
        ) from error


@contextlib.contextmanager
def setting_up(name: str) -> Iterator[None]:
    """One process at a time sets up this part of the cache."""
    with open_lock(cache_folder() / f".{name}.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def key_of(parts: Iterable[KeyPart]) -> str:
    key = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            with part.open("rb") as file:
                key.update(hashlib.file_digest(file, "sha256").digest())
        else:
            key.update(hashlib.sha256(os.fsencode(part) if isinstance(part, str) else part).digest())
    return key.hexdigest()[:KEY_DIGITS]


@contextlib.contextmanager
def locking(entry: Path, purpose: int, kind: int, command: int = fcntl.F_OFD_SETLKW) -> Iterator[None]:
    """An entry's locks are bytes of one file, so there are no lock files to clear away."""
    with open_lock(entry.with_name(".lock")) as lock:
        offset = int(entry.name[:15], 16) * 2 + purpose
        fcntl.fcntl(lock, command, struct.pack("hhqqi4x", kind, os.SEEK_SET, offset, 1, 0))
        yield


def entries() -> dict[Path, os.stat_result]:
    """The least recently used first."""
    found = {}
    for path in results_folder().glob("*"):
        with contextlib.suppress(FileNotFoundError):
            if ENTRY_NAME.fullmatch(path.name):
                found[path] = path.stat()
    return dict(sorted(found.items(), key=lambda item: item[1].st_mtime_ns))


def make_room(most_bytes: int) -> None:
    """Also removes the drafts of processes that were killed."""
    found = entries()
    total_bytes = sum(status.st_size for status in found.values())
    for path, status in found.items():
        if total_bytes > most_bytes or path.suffix == ".partial":
            with contextlib.suppress(BlockingIOError), locking(path, USING, fcntl.F_WRLCK, fcntl.F_OFD_SETLK):
                path.unlink(missing_ok=True)
                total_bytes -= status.st_size


@contextlib.contextmanager
def cached(parts: Iterable[KeyPart], make: Callable[[Path], object]) -> Iterator[Path]:
    """Yields the file of this key, which stays until the block ends. If there is none, `make` writes it.

    Of the threads and processes that want the same file, one makes it and the others wait.
    """
    most_bytes = limit_bytes()
    entry = results_folder() / key_of(parts)
    with locking(entry, USING, fcntl.F_RDLCK):
        with locking(entry, MAKING, fcntl.F_WRLCK):
            if not entry.is_file():
                draft = entry.with_suffix(".partial")
                try:
                    make(draft)
                    with draft.open("rb") as written:
                        os.fsync(written.fileno())  # or a power cut could leave an empty entry for good
                    draft.replace(entry)
                finally:
                    draft.unlink(missing_ok=True)
        os.utime(entry)
        make_room(most_bytes)
        yield entry
