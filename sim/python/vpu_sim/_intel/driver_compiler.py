"""Intel's compiler as a driver calls it: on a model that OpenVINO's plugin has serialised, with its flags."""

import struct
from typing import NamedTuple

from .releases import windows_package
from .tools import ToolError
from .windows_library import WORD, Argument, Bytes, WindowsLibrary, words
from .wine import bridge_command

LOG_ERRORS = 1


class Device(NamedTuple):
    pci_id: int
    stepping: int
    tiles: int


class DriverCompiler(WindowsLibrary):
    def __init__(self, device: Device) -> None:
        bridge_command()  # nothing is downloaded that could not run
        super().__init__(windows_package() / "libs" / "openvino_intel_npu_compiler_loader.dll")
        self._errors = 0
        version, handles = self.allocate(WORD.size), self.allocate(2 * WORD.size)
        self.do("GetVersion", version, bytes(WORD.size))
        settings = self.get(version, 4) + struct.pack("<I", LOG_ERRORS)
        self.do(
            "CompilerCreate", settings, struct.pack("<QIH2xI4x", 24, *device), handles, handles + WORD.size
        )
        self.handle, self._errors = self.get_word(handles), self.get_word(handles + WORD.size)

    def do(self, name: str, *arguments: Argument) -> None:
        if self.call(f"vcl{name}", *arguments) % 2**32 == 0:
            return
        size = self.allocate(WORD.size)
        self.call("vclLogHandleGetString", self._errors, size, 0)
        text = self.allocate(self.get_word(size) + 1)
        self.call("vclLogHandleGetString", self._errors, size, text)
        account = f"{self.log()}\n{self.get_text(text)}".strip()
        raise ToolError(f"Intel's compiler failed:\n{account}")

    def fetch(self, name: str, handle: int) -> bytes:
        """For a function that is asked first for the size of its result, and then for that."""
        size = self.allocate(WORD.size)
        self.do(name, handle, 0, size)
        result = self.allocate(self.get_word(size) + 1)
        self.do(name, handle, result, size)
        return self.get(result, self.get_word(size))

    def compile(self, model: Bytes, flags: Bytes) -> bytes:
        return self.fetch("ExecutableGetSerializableBlob", self._create("ExecutableCreate", model, flags))

    def query(self, model: Bytes, flags: Bytes) -> bytes:
        """The names of the nodes that it takes."""
        return self.fetch("QueryNetwork", self._create("QueryNetworkCreate", model, flags))

    def _create(self, name: str, model: Bytes, flags: Bytes) -> int:
        result = self.allocate(WORD.size)
        self.do(name, self.handle, words(self.put(model), len(model), self.put(flags), len(flags)), result)
        return self.get_word(result)
