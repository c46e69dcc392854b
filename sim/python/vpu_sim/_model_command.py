"""Has Intel's compiler make the blob of a model: the other end of sim/input/source_model.cpp."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ._channel import Answer, Json, answer_questions
from ._cleanup import temporary_path, unwinding_on_signals
from ._intel.compiler import cached_blob, openvino_lines
from ._intel.model_files import files_of, weight_files
from ._intel.options import Options
from ._intel.tools import reporting_files

in_use = ExitStack()  # the blob stays in the cache until the program has opened it, and ends this process


@contextmanager
def model_file(path: bytearray, content: bytearray | None = None) -> Iterator[Path]:
    """A model that comes as its content gets a folder of its own, so it can name no other file."""
    model = Path(os.fsdecode(bytes(path)))
    if content is None:
        yield model
        return
    with temporary_path(Path(tempfile.gettempdir()), "vpu-sim-") as folder:
        folder.mkdir(0o700)
        (folder / model).write_bytes(content)
        yield folder / model


def answer(typed: Json, parts: list[bytearray]) -> Answer:
    """The paths of the weights, and then that of the blob unless the question is empty or for `lines`."""
    with unwinding_on_signals(), reporting_files(), model_file(*parts) as model:
        if not typed:
            return {}, [*map(os.fsencode, weight_files(model))]
        options, files = Options.parse(typed), files_of(model)
        version = typed["openvino"] or None
        if typed.get("lines"):
            return {"lines": openvino_lines(files, options, version)}, []
        blob = in_use.enter_context(cached_blob(files, options, version))
        return {}, [*map(os.fsencode, [*files[1:], blob])]


def main() -> None:
    answer_questions(answer)
