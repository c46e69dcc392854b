"""Does the work of `vpu-sim compile -o MODEL.vpkg`: the other end of sim/package/partitioner.cpp."""

import sys

from ._bridge import answer_questions
from ._operators import load_operators
from ._package import compile
from ._partition.source import weight_files
from ._workspace import Json


def answer(keywords: Json) -> Json:
    descriptor, model, *operator_files = sys.argv[1:]
    for path in operator_files:
        load_operators(path)
    keywords["pin"] = {
        node: device.strip() for node, device in (pin.rsplit("=", 1) for pin in keywords["pin"])
    }
    keywords["set"] = dict(change.split("=", 1) for change in keywords["set"])
    package = compile(model, **keywords)
    with open(int(descriptor), "wb", closefd=False) as mailbox:
        mailbox.write(bytes(package))
    return {"weight_files": weight_files(model)}


def main() -> None:
    answer_questions(answer)
