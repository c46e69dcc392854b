"""Does the work of `vpu-sim compile -o MODEL.vpkg`: the other end of sim/compiler/driver/partitioner.cpp."""

import os
from pathlib import Path

from ._channel import Answer, Json, answer_questions
from ._intel.model_files import weight_files
from ._operators import load_operators
from ._package import compile


def answer(keywords: Json, paths: list[bytearray]) -> Answer:
    model, *operator_files = (os.fsdecode(bytes(path)) for path in paths)
    for path in operator_files:
        load_operators(path)
    keywords["pin"] = {
        node: device.strip() for node, device in (pin.rsplit("=", 1) for pin in keywords["pin"])
    }
    keywords["set"] = dict(change.split("=", 1) for change in keywords["set"])
    return {}, [bytes(compile(model, **keywords)), *map(os.fsencode, weight_files(Path(model)))]


def main() -> None:
    answer_questions(answer)
