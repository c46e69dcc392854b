"""Has Intel's compiler make the blob of a model: the other end of sim/input/source_model.cpp."""

import os
from contextlib import ExitStack
from pathlib import Path

from ._channel import Answer, Json, answer_questions
from ._cleanup import unwinding_on_signals
from ._intel.compiler import cached_blob
from ._intel.model_files import files_of, weight_files
from ._intel.options import Options
from ._intel.tools import reporting_files

in_use = ExitStack()  # the blob stays in the cache until the program has opened it, and ends this process


def answer(typed: Json, paths: list[bytearray]) -> Answer:
    """The paths of the weights, and then that of the blob unless the question is empty."""
    model = Path(os.fsdecode(bytes(paths[0])))
    with unwinding_on_signals(), reporting_files():
        if not typed:
            return {}, [*map(os.fsencode, weight_files(model))]
        options, files = Options.parse(typed), files_of(model)
        blob = in_use.enter_context(cached_blob(files, options, typed["openvino"] or None))
        return {}, [*map(os.fsencode, [*files[1:], blob])]


def main() -> None:
    answer_questions(answer)
