"""Python's end of the program's channels; sim/io/child.h and python.h are the other."""

import json
import os
import signal
import socket
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BufferedReader
from typing import Any

from ._errors import Error

COUNT = struct.Struct("=Q")

# A message is JSON, and then the parts that are too large for it.
Json = dict[str, Any]
Answer = tuple[Json, Sequence[bytes]]
Answerer = Callable[[Json, list[bytearray]], Answer]


def read_exactly(stream: BufferedReader, size_bytes: int) -> bytearray:
    content = bytearray(size_bytes)
    if stream.readinto(content) != size_bytes:
        raise EOFError
    return content


def read_count(stream: BufferedReader) -> int:
    return int(COUNT.unpack(read_exactly(stream, COUNT.size))[0])


def converse(channel: socket.socket, answer: Answerer) -> None:
    """Serves the program until it hangs up. An `Error` becomes its refusal."""
    with suppress(EOFError, ConnectionError), channel, channel.makefile("rb") as stream:
        while True:
            question, *given = (read_exactly(stream, read_count(stream)) for _ in range(read_count(stream)))
            parts: Sequence[bytes] = []
            try:
                fields, parts = answer(json.loads(question), given)
            except Error as error:
                fields = {"error": str(error).encode(errors="replace").decode()}
            except ModuleNotFoundError as error:
                fields = {"missing": str(error)}
            except MemoryError:
                fields = {"error": "out of memory"}
            channel.sendall(COUNT.pack(1 + len(parts)))
            for part in (json.dumps(fields).encode(), *parts):
                channel.sendall(COUNT.pack(len(part)))
                channel.sendall(part)


def answer_questions(answer: Answerer) -> None:
    """For the `main` of a module that the program starts."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback beside the program's own end
    converse(socket.socket(fileno=os.dup(0)), answer)
