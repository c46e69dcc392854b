"""Turns Python values into the program's arguments, and its answer into JSON or an exception."""

import json
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._cleanup import temporary_path
from ._errors import BadInput, Crash, ServerError, Stall
from ._operator_link import serving_operators
from ._process import Launcher, request_launcher

File = str | os.PathLike[str]
Blob = File | bytes | bytearray
Value = float | bool | str
Json = dict[str, Any]

FINE, FINDING, BAD_INPUT = range(3)


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def options(**values: object) -> list[str]:
    """`jitter_spread=2` is `--jitter-spread 2`. None and False are left out; a mapping repeats its option."""
    arguments = []
    for name, value in values.items():
        option = "--" + name.replace("_", "-")
        if value is True:
            arguments.append(option)
        elif isinstance(value, Mapping):
            arguments += [f"{option}={key}={as_text(item)}" for key, item in value.items()]
        elif value is not None and value is not False:
            arguments += [option, as_text(value)]
    return arguments


def path_argument(file: File) -> str:
    path = os.fspath(file)
    return f"./{path}" if path.startswith("-") else path


@dataclass
class Workspace:
    """A scratch folder for one call. Its name is taken out of all that the program says."""

    scratch: Path
    launcher: Launcher
    folder: Path  # where the program runs

    def blob(self, blob: Blob, name: str = "<bytes>") -> str:
        if not isinstance(blob, bytes | bytearray):
            return path_argument(blob)
        (self.scratch / name).write_bytes(blob)
        return str(self.scratch / name)

    def without_scratch(self, text: str) -> str:
        prefix = f"{self.scratch}/"
        return text.replace(prefix, "").replace(json.dumps(prefix)[1:-1], "")

    def call(self, arguments: Sequence[str]) -> tuple[str, str]:
        """Standard output, and the messages. A finding is no error here."""
        with serving_operators(arguments) as doors:
            linked = [*arguments, *(f"--operator-socket={door}" for door in doors)]
            return self._answer(self.launcher.run(linked, self.folder, doors))

    def _answer(self, done: subprocess.CompletedProcess[bytes]) -> tuple[str, str]:
        output, messages = (
            self.without_scratch(text.decode(errors="backslashreplace"))
            for text in (done.stdout, done.stderr)
        )
        messages = messages.removeprefix("vpu-sim: ").strip()
        if done.returncode == BAD_INPUT and re.match(r"(.*: part \d+: )?the server at http://", messages):
            raise ServerError(messages)
        if done.returncode == BAD_INPUT:
            raise BadInput(messages.removesuffix(" (see --help)"))
        if done.returncode < 0:
            raise Crash(f"vpu-sim died: {signal.strsignal(-done.returncode)}. {messages}".strip())
        if done.returncode not in (FINE, FINDING):
            raise Crash(f"vpu-sim ended with status {done.returncode}: {messages}")
        return output, messages

    def report(self, arguments: Sequence[str], json_file: File | None = None) -> Json:
        """Runs a command for its JSON, which is also kept in `json_file` if there is one."""
        path = "-" if json_file is None else path_argument(json_file)
        output, messages = self.call([*arguments, "--json", path])
        try:
            if json_file is not None:
                output = self.without_scratch((self.folder / path).read_text(encoding="utf-8"))
            report: Json = json.loads(output)
        except (OSError, ValueError) as error:
            raise Crash(f"vpu-sim wrote no report: {messages or error}") from error
        if report.get("stall"):
            raise Stall(messages, report)
        return report


@contextmanager
def open_workspace(launcher: Launcher | None = None) -> Iterator[Workspace]:
    launcher = launcher or request_launcher.get(None) or Launcher()
    with temporary_path(Path(tempfile.gettempdir()), "vpu-sim-") as scratch:
        scratch.mkdir(0o700)
        yield Workspace(scratch, launcher, launcher.folder)
