"""Says on standard error that a long step is still going."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from .tools import notices, printable, say

WIPE_LINE = "\r\x1b[K"
FIRST_LINE_S, NEXT_LINES_S = 5, 60  # in a log


@contextlib.contextmanager
def showing_progress(what: str | Callable[[], str]) -> Iterator[None]:
    """A terminal has one line, which is redrawn each second and wiped at the end."""
    done, start_s = threading.Event(), time.monotonic()

    def line() -> str:
        return f"{what() if callable(what) else what}: {time.monotonic() - start_s:.0f} s so far"

    def log() -> None:
        pause_s = FIRST_LINE_S
        while not done.wait(pause_s):
            say(line())
            pause_s = NEXT_LINES_S

    def draw() -> None:
        while not done.wait(1):  # without wrapping, since a line that wraps cannot be wiped
            print(f"{WIPE_LINE}\x1b[?7l{printable(line())}\x1b[?7h", end="", file=notices(), flush=True)
        print(WIPE_LINE, end="", file=notices(), flush=True)

    thread = threading.Thread(target=draw if notices().isatty() else log, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
