"""The child that serves a file named by `--operators`."""

import io
import os
import socket
import sys
import threading

from ._channel import Answer, Json, answer_questions
from ._operator_link import OperatorService
from ._operator_registry import registry
from ._operators import run_operator_file


def start_serving(question: Json, paths: list[bytearray]) -> Answer:
    door = socket.socket(fileno=question["door"])
    door.set_inheritable(False)
    run_operator_file(os.fsdecode(bytes(paths[0])))
    door.setblocking(True)
    threading.Thread(target=OperatorService(door, registry).serve, daemon=True).start()
    return {}, []


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(write_through=True, line_buffering=True)  # this process ends without warning
    answer_questions(start_serving)
