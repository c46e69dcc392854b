"""Gives the recording of a language model: the other end of sim/input/language/recording.cpp."""

import os
from contextlib import ExitStack
from pathlib import Path

from ._channel import Answer, Json, answer_questions
from ._cleanup import unwinding_on_signals
from ._intel.options import by_name
from ._intel.tools import ToolError, reporting_files
from ._llm.architecture import read_architecture
from ._llm.genai import Job, cached_recording

OWN_OPTIONS = {"MAX_PROMPT_LEN": "--max-prompt", "MIN_RESPONSE_LEN": "--min-response"}

FOR_FILES = ("BLOB_PATH", "EXPORT_BLOB", "CACHE_DIR", "NPUW_CACHE_DIR")

in_use = ExitStack()  # the recording stays in the cache until the program has opened it


def answer(typed: Json, paths: list[bytearray]) -> Answer:
    files = [Path(os.fsdecode(bytes(path))) for path in paths]
    properties = by_name(typed, "property")
    for key in properties:
        if option := OWN_OPTIONS.get(key.removeprefix("NPUW_LLM_")):
            raise ToolError(f"{key} is set with {option}")
        if key in FOR_FILES:
            raise ToolError(
                f"{key} is for a program of your own under 'exec'; 'run' takes the file that it writes"
            )
    with unwinding_on_signals(), reporting_files():
        job = Job(
            folder=files[0].parent.resolve(),
            is_speech=typed["is_speech"],
            architecture=read_architecture(files[0]) if typed["weights"] else None,
            weights=typed["weights"],
            max_prompt=typed["max_prompt"],
            min_response=typed["min_response"],
            properties=dict(sorted(properties.items())),
        )
        recording = in_use.enter_context(cached_recording(job, files, typed["chip"], typed["openvino"]))
        return {}, [os.fsencode(recording)]


def main() -> None:
    answer_questions(answer)
