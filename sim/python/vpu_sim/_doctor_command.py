"""The other end of sim/input/installation.cpp."""

from ._channel import Answer, Json, answer_questions
from ._cleanup import unwinding_on_signals
from ._intel.compiler import prepare
from ._intel.doctor import all_needs
from ._intel.tools import printable, reporting_files


def answer(question: Json, _: list[bytearray]) -> Answer:
    with unwinding_on_signals(), reporting_files():
        if question["download"]:
            prepare(None)
        return {"needs": [[*map(printable, need)] for need in all_needs()]}, []


def main() -> None:
    answer_questions(answer)
