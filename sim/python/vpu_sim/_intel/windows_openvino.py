"""Compiles a model through the C interface of OpenVINO's Windows build."""

import itertools
from collections.abc import Mapping
from pathlib import Path

from .tools import ToolError
from .windows_library import WORD, Argument, WindowsLibrary
from .wine import windows_path


class OpenVino(WindowsLibrary):
    def do(self, name: str, *arguments: Argument) -> None:
        status = self.call(f"ov_{name}", *arguments) % 2**32
        if status != 0:
            reason = self.get_text(self.call("ov_get_last_err_msg") or self.call("ov_get_error_info", status))
            raise ToolError(f"{self.log()}\n{reason}".strip())

    def make(self, name: str, *arguments: Argument, more: tuple[Argument, ...] = ()) -> int:
        """For a function that stores its result through the pointer after `arguments`."""
        result = self.allocate(WORD.size)
        self.do(name, *arguments, result, *more)
        return self.get_word(result)


def compile_under_wine(package: Path, model: Path, properties: Mapping[str, str], blob: Path) -> None:
    with OpenVino(package / "libs" / "openvino_c.dll", blob.parent) as openvino:
        core = openvino.make("core_create")
        # This loads the plugin, which adds the operators that only it knows to those that an IR may hold.
        openvino.do("core_get_versions_by_device_name", core, "NPU", bytes(2 * WORD.size))
        graph = openvino.make("core_read_model_unicode", core, windows_path(model), bytes(2))
        pairs = tuple(itertools.chain(*properties.items()))
        compiled = openvino.make("core_compile_model", core, graph, "NPU", len(pairs), more=pairs)
        openvino.do("compiled_model_export_model", compiled, blob.name)
