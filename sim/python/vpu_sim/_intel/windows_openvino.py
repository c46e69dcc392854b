"""A model in OpenVINO's Windows build, through its C interface."""

import itertools
import re
import shutil
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path

from .model_files import suffix_for
from .options import INPUT_TYPES
from .recipe import UNBOUNDED, Input
from .tools import ToolError
from .windows_library import WORD, Argument, WindowsLibrary, words
from .wine import windows_path

# What a Windows path cannot hold, or is too long for.
AWKWARD_PATH = re.compile(
    r'[\0-\x1f\ud800-\udfff\\:*?"<>|]|[. ](/|$)|.{200}|/(?i:con|prn|aux|nul|com\d|lpt\d)\b'
)
PARTIAL_SHAPE = struct.Struct("<qqQ")  # the least and most rank, and the address of such a pair for each size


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


def reachable(files: Sequence[Path], folder: Path) -> Path:
    """A path of the model that OpenVINO can open under Wine: its own, or else one in `folder`."""
    model = files[0].parent.resolve() / files[0].name
    suffix = suffix_for(model)
    has_links = any(path.is_symlink() for path in files)
    if model.suffix == suffix and not has_links and not AWKWARD_PATH.search(str(model)):
        return model
    folder.mkdir()
    link = folder / f"linked-model{suffix}"
    link.symlink_to(model)
    for path in files[1:]:
        if suffix == ".xml":
            link.with_suffix(".bin").symlink_to(path.absolute())
        else:  # ONNX's reader refuses a link that leads out of the model's folder
            copy = folder / path.relative_to(files[0].parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    return link


class WindowsModel:
    def __init__(self, openvino: OpenVino, path: Path) -> None:
        self.openvino = openvino
        self.core = openvino.make("core_create")
        # This loads the plugin, which adds the operators that only it knows to those that an IR may hold.
        openvino.do("core_get_versions_by_device_name", self.core, "NPU", bytes(2 * WORD.size))
        self.model = openvino.make("core_read_model_unicode", self.core, windows_path(path), bytes(2))

    def inputs(self) -> list[Input]:
        return [self.input(number) for number in range(self.openvino.make("model_inputs_size", self.model))]

    def input(self, number: int) -> Input:
        openvino = self.openvino
        port = openvino.make("model_const_input_by_index", self.model, number)
        result = openvino.allocate(PARTIAL_SHAPE.size)
        has_name = openvino.call("ov_port_get_any_name", port, result) % 2**32 == 0
        name = openvino.get_text(openvino.get_word(result)) if has_name else str(number)
        openvino.do("port_get_partial_shape", port, result)
        least_rank, rank, sizes = PARTIAL_SHAPE.unpack(openvino.get(result, PARTIAL_SHAPE.size))
        if least_rank != rank or rank == UNBOUNDED:
            return Input(name, None)
        return Input(name, list(struct.iter_unpack("<qq", openvino.get(sizes, rank * 2 * WORD.size))))

    def reshape(self, shapes: Mapping[int, Sequence[int]]) -> None:
        packed = b""
        for shape in shapes.values():
            sizes = self.openvino.put(b"".join(words(size, size) for size in shape))
            packed += PARTIAL_SHAPE.pack(len(shape), len(shape), sizes)
        self.openvino.do("model_reshape_by_port_indexes", self.model, words(*shapes), packed, len(shapes))

    def convert_inputs(self, types: Mapping[int, str], layouts: Mapping[int, tuple[str, str]]) -> None:
        do, make = self.openvino.do, self.openvino.make
        steps = make("preprocess_prepostprocessor_create", self.model)
        for number in sorted({*types, *layouts}):
            port = make("preprocess_prepostprocessor_get_input_info_by_index", steps, number)
            tensor = make("preprocess_input_info_get_tensor_info", port)
            if number in types:
                do("preprocess_input_tensor_info_set_element_type", tensor, INPUT_TYPES[types[number]])
            if number in layouts:
                given, own = (make("layout_create", text) for text in layouts[number])
                do("preprocess_input_tensor_info_set_layout", tensor, given)
                do(
                    "preprocess_input_model_info_set_layout",
                    make("preprocess_input_info_get_model_info", port),
                    own,
                )
        self.model = make("preprocess_prepostprocessor_build", steps)

    def export(self, properties: Mapping[str, str], blob: Path) -> None:
        """The blob lies in the library's working folder."""
        pairs = tuple(itertools.chain(*properties.items()))
        compiled = self.openvino.make(
            "core_compile_model", self.core, self.model, "NPU", len(pairs), more=pairs
        )
        self.openvino.do("compiled_model_export_model", compiled, blob.name)
