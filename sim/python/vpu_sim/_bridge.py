"""The Python end of `PythonChild` in sim/bridge, for modules that the program starts."""

import json
import os
import signal
import socket
from collections.abc import Callable

from ._errors import Error
from ._workspace import Json


def answer_questions(answer: Callable[[Json], Json]) -> None:
    """Serves the program until it hangs up. An `Error` becomes its refusal."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback beside the program's own end
    with socket.socket(fileno=os.dup(0)) as channel, channel.makefile("rb") as questions:
        for line in questions:
            try:
                reply = answer(json.loads(line))
            except Error as error:
                reply = {"error": str(error)}
            except ModuleNotFoundError as error:
                reply = {"missing": str(error)}
            except MemoryError:
                reply = {"error": "out of memory"}
            channel.sendall(json.dumps(reply).encode() + b"\n")
