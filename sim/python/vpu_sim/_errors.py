"""What a call can raise. The message is the program's own."""

from typing import Any


class Error(Exception):
    """The base of this package's exceptions."""


class BadInput(Error, ValueError):
    """A file, key or value was refused."""


class OverLimit(BadInput):
    """A model passes a limit of docs/reference/limits.md, so there is no other way to try."""


class Stall(Error):
    """The schedule cannot finish. `json` is the report of what ran until then."""

    def __init__(self, message: str, json: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.json = json or {}


class ServerError(Error):
    """The server of `target` cannot be reached, refuses the request, or failed to finish the job."""


class Crash(Error):
    """The program could not start, or died without an answer."""
