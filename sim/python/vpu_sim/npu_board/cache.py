"""Uploads by their SHA-256, within a size."""

import asyncio
import hashlib
import itertools
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from .protocol import MIB, Rejection

BLOCK_BYTES = 4096  # even an empty file takes one, so that their number is bounded too


class FileCache:
    """The least recently used files go first, but none that is `in_use`."""

    def __init__(self, folder: Path, capacity_mib: float, in_use: Callable[[], set[str]]) -> None:
        self.folder, self._capacity_bytes, self._in_use = folder, capacity_mib * MIB, in_use
        self._limit = f"the cache of {capacity_mib:g} MiB (--cache-mib)"
        self._sizes: dict[str, int] = {}  # the oldest first
        self._reserved: dict[Path, int] = {}  # for uploads under way
        self._numbers = itertools.count()
        self._counts = dict.fromkeys(("hits", "misses", "uploads", "uploaded_bytes", "evictions"), 0)

    def counters(self) -> dict[str, int]:
        held_bytes = sum(self._sizes.values()) + sum(self._reserved.values())
        return {"files": len(self._sizes), "bytes": held_bytes} | self._counts

    def find(self, sha256: str) -> bool:
        is_here = self._use(sha256)
        self._counts["hits" if is_here else "misses"] += 1
        return is_here

    async def store(self, sha256: str, size: int, pieces: AsyncIterator[bytes]) -> bool:
        """False if it was here already. Nothing stays of an upload that fails."""
        room = max(size, BLOCK_BYTES)
        if room > self._capacity_bytes:
            raise Rejection(507, "cache_mib", f"the upload of {size} bytes is larger than {self._limit}")
        while not self._use(sha256):
            if self._make_room(room):
                await self._receive(sha256, room, pieces)
                self._counts["uploads"] += 1
                self._counts["uploaded_bytes"] += size
                return True
            if not self._reserved:
                message = f"the files in use leave no room for {size} bytes in {self._limit}"
                raise Rejection(507, "cache_mib", message)
            await asyncio.sleep(0.1)  # clients that start together bring the same model
        return False

    def _use(self, sha256: str) -> bool:
        # A cleaner of temporary folders may have been here. The client then uploads the file again.
        if (size := self._sizes.pop(sha256, None)) and (self.folder / sha256).exists():
            self._sizes[sha256] = size
        return sha256 in self._sizes

    def _make_room(self, room: int) -> bool:
        """Evicts nothing unless that is enough."""
        excess, in_use = self.counters()["bytes"] + room - self._capacity_bytes, self._in_use()
        idle = [sha256 for sha256 in self._sizes if sha256 not in in_use]
        if excess > sum(self._sizes[sha256] for sha256 in idle):
            return False
        for sha256 in idle:
            if excess > 0:
                (self.folder / sha256).unlink(missing_ok=True)
                excess -= self._sizes.pop(sha256)
                self._counts["evictions"] += 1
        return True

    async def _receive(self, sha256: str, room: int, pieces: AsyncIterator[bytes]) -> None:
        partial, digest = self.folder / f"partial-{next(self._numbers)}", hashlib.sha256()
        self._reserved[partial] = room
        try:
            self.folder.mkdir(exist_ok=True)
            with partial.open("wb") as file:
                async for piece in pieces:
                    digest.update(piece)
                    file.write(piece)
            if digest.hexdigest() != sha256:
                message = f"the upload is corrupt: its SHA-256 is {digest.hexdigest()}, not {sha256}"
                raise Rejection(422, "corrupt_upload", message)
            if not self._use(sha256):  # Windows cannot replace a file that a job has open
                partial.replace(self.folder / sha256)
                self._sizes[sha256] = room
        except OSError as error:
            raise Rejection(507, "storage", f"the upload cannot be stored: {error.strerror}") from error
        finally:
            del self._reserved[partial]
            partial.unlink(missing_ok=True)
