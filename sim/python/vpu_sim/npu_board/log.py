"""A line for each request, on standard error."""

import contextlib
import os
import queue
import threading
import time


class Log:
    """If nobody reads it, lines are counted and dropped, so that no client waits."""

    def __init__(self) -> None:
        self._lines: queue.Queue[str] = queue.Queue(64)
        self._dropped = 0
        threading.Thread(target=self._write_lines, daemon=True).start()

    def add(self, *words: str) -> None:
        """A client's bytes cannot steer the terminal."""
        shown = " ".join(word[:256] for word in words).encode("unicode_escape").decode()
        lost = f"{self._dropped} lines were dropped: the log was not read\n" if self._dropped else ""
        try:
            self._lines.put_nowait(f"{lost}{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {shown}\n")
            self._dropped = 0
        except queue.Full:
            self._dropped += 1

    def _write_lines(self) -> None:
        while line := self._lines.get():
            with contextlib.suppress(OSError):
                os.write(2, line.encode())
