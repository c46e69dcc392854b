"""Calls the C functions of a Windows library under Wine; sim/python/bridge/bridge.c is the other end."""

import contextlib
import os
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from . import wine
from .tools import ToolError, text_of

CALL, PUT, GET = range(3)
MOST_ARGUMENTS = 64
WORD = struct.Struct("<Q")
PAGE_BYTES = 4096
ZEROED = 0x40  # for LocalAlloc
SEARCH_BESIDE_IT = 8  # for LoadLibraryExW

Bytes = bytes | bytearray | memoryview
Argument = int | str | Bytes


def words(*values: int) -> bytes:
    """An array or a struct of 64-bit integers and pointers."""
    return b"".join(WORD.pack(value % 2**64) for value in values)


class WindowsLibrary:
    """A library in a process of its own, for one thread at a time. Its memory is freed when it is closed.

    The process works in `folder`. It ends with this one, even during a call.
    """

    def __init__(self, library: Path, folder: Path | None = None) -> None:
        self._name = library.name
        self._functions: dict[str, int] = {}
        command = wine.bridge_command()
        try:
            self._start(command, library, folder)
        except ToolError:
            # Wine's server is shared, and ends with its last client, which can be just as this one starts.
            self._start(command, library, folder)

    def _start(self, command: list[str | Path], library: Path, folder: Path | None) -> None:
        with contextlib.ExitStack() as stack:
            # A file, because Wine's server would hold a pipe open after the process has ended.
            self._log = stack.enter_context(tempfile.TemporaryFile("a+b"))
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                env=os.environ | wine.variables(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                start_new_session=True,  # Wine's own processes may serve others, so Ctrl-C is not for them
            )
            assert self._process.stdin and self._process.stdout
            self._requests, self._answers = self._process.stdin, self._process.stdout
            stack.callback(self._end)
            load, self._find, self._allocate = struct.unpack("<3Q", self._receive(3 * WORD.size))
            self._handle = self._call(load, wine.windows_path(library), SEARCH_BESIDE_IT)
            if not self._handle:
                raise ToolError(f"Wine cannot load {library}\n{self.log()}".strip())
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def call(self, name: str, *arguments: Argument) -> int:
        """Bytes and text go as pointers to copies. Of the 64 bits returned, an `int` is the low half."""
        return self._call(self.address_of(name), *arguments)

    def address_of(self, name: str) -> int:
        if name not in self._functions:
            self._functions[name] = self._call(self._find, self._handle, name)
        if not self._functions[name]:
            raise ToolError(f"{self._name} has no function {name}")
        return self._functions[name]

    def allocate(self, size_bytes: int) -> int:
        """The address of this many zeros."""
        address = self._call(self._allocate, ZEROED, size_bytes)
        if not address:
            raise ToolError(f"{self._name} cannot be given {size_bytes} bytes of memory")
        return address

    def put(self, content: str | Bytes) -> int:
        """The address of a copy, which a zero follows. Text becomes UTF-8."""
        view = memoryview(os.fsencode(content) if isinstance(content, str) else content)
        address = self.allocate(view.nbytes + 1)
        self._send(words(PUT, address, view.nbytes), view)
        return address

    def get(self, address: int, size_bytes: int) -> bytes:
        self._send(words(GET, address, size_bytes))
        return self._receive(size_bytes)

    def get_word(self, address: int) -> int:
        return int(WORD.unpack(self.get(address, WORD.size))[0])

    def get_text(self, address: int) -> str:
        text = b""
        while address and b"\0" not in text:  # the next page may not be mapped
            text += self.get(address + len(text), PAGE_BYTES - (address + len(text)) % PAGE_BYTES)
        return text.partition(b"\0")[0].decode(errors="replace")

    def log(self) -> str:
        """What the library has printed."""
        return text_of(self._log)

    def _call(self, function: int, *arguments: Argument) -> int:
        if len(arguments) > MOST_ARGUMENTS:
            raise ToolError(f"a call of {self._name} takes at most {MOST_ARGUMENTS} arguments")
        packed = words(*(value if isinstance(value, int) else self.put(value) for value in arguments))
        self._send(words(CALL, function, len(packed)), packed)
        return int(WORD.unpack(self._receive(WORD.size))[0])

    def _send(self, *parts: Bytes) -> None:
        with self._noticing_its_end():
            self._requests.writelines(parts)
            self._requests.flush()

    def _receive(self, size_bytes: int) -> bytes:
        with self._noticing_its_end():
            content = self._answers.read(size_bytes)
            if len(content) < size_bytes:
                raise BrokenPipeError
        return content

    @contextlib.contextmanager
    def _noticing_its_end(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            status = self._process.wait()
            raise ToolError(f"{self._name} ended with status {status}\n{self.log()}".strip()) from None

    def _end(self) -> None:
        self._process.kill()
        self._process.wait()
        self._answers.close()
        with contextlib.suppress(BrokenPipeError):
            self._requests.close()
