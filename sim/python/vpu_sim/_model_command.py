"""Has Intel's compiler make the blob of a model: the other end of sim/input/source_model.cpp."""

import os
from contextlib import ExitStack
from pathlib import Path

from ._channel import Answer, Json, answer_questions
from ._cleanup import unwinding_on_signals
from ._intel.compiler import cached_blob, openvino_lines
from ._intel.model_files import files_of, weight_files
from ._intel.options import Options
from ._intel.tools import reporting_files

in_use = ExitStack()  # the blob stays in the cache until the program has opened it, and ends this process


def answer(typed: Json, paths: list[bytearray]) -> Answer:
    """The paths of the weights, and then that of the blob unless the question is empty or for `lines`."""
    model = Path(os.fsdecode(bytes(paths[0])))
    with unwinding_on_signals(), reporting_files():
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
