"""`run` without waiting for it."""

import atexit
import copy
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import ParamSpec

from ._commands import run
from ._process import Launcher, request_launcher
from ._results import RunResult

Arguments = ParamSpec("Arguments")

free_cores = threading.Semaphore(len(os.sched_getaffinity(0)))
unfinished: set["Request"] = set()


class Request:
    """A run that `exec_async` started. As many run at once as there are cores, and the others wait."""

    def __init__(self, work: Callable[[], RunResult]) -> None:
        self._launcher = Launcher()
        self._future: Future[RunResult] = Future()
        unfinished.add(self)
        # A thread pool would finish its whole queue before it let the interpreter exit.
        threading.Thread(target=self._serve, args=[work], daemon=True).start()

    def done(self) -> bool:
        return self._future.done()

    def get_result(self, timeout: float | None = None) -> RunResult:
        """Waits, and returns or raises what `run` would. After a `TimeoutError` the run goes on."""
        try:
            return self._future.result(timeout)
        except KeyboardInterrupt:
            self.cancel()
            raise

    def cancel(self) -> None:
        """Ends the run if it has not ended. `get_result` then raises `concurrent.futures.CancelledError`."""
        if not self._future.cancel():
            self._launcher.kill()
            wait([self._future])

    def _serve(self, work: Callable[[], RunResult]) -> None:
        request_launcher.set(self._launcher)
        with free_cores:
            if self._future.set_running_or_notify_cancel():
                try:
                    self._future.set_result(work())
                except Exception as error:
                    self._future.set_exception(error)
        unfinished.discard(self)


@atexit.register
def cancel_unfinished() -> None:
    while unfinished:
        for request in unfinished.copy():
            request.cancel()
            unfinished.discard(request)


def start_afresh() -> None:
    """A forked child has none of its parent's threads, so their requests would never end."""
    global free_cores  # noqa: PLW0603
    free_cores = threading.Semaphore(len(os.sched_getaffinity(0)))
    unfinished.clear()


os.register_at_fork(after_in_child=start_afresh)


def in_background(function: Callable[Arguments, RunResult]) -> Callable[Arguments, Request]:
    def exec_async(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Request:
        """Starts `run` with these arguments. They are copied, so the caller can refill its arrays at once."""
        own_arguments, own_keywords = copy.deepcopy((arguments, keywords))
        return Request(lambda: function(*own_arguments, **own_keywords))

    return exec_async


exec_async = in_background(run)


def get_result(request: Request, timeout: float | None = None) -> RunResult:
    """The same as `request.get_result(timeout)`."""
    return request.get_result(timeout)
