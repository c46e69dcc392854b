"""The other end of sim/study/probes.cpp: lists the probes, and writes their models into the cache."""

import os
from contextlib import ExitStack
from pathlib import Path

from ._calibration.probes import PROBES
from ._channel import Answer, Json, answer_questions
from ._errors import BadInput
from ._intel.cache import cached
from ._intel.tools import printable, reporting_files

SOURCES = [Path(__file__).with_name("_calibration") / name for name in ("graph.py", "probes.py")]

in_use = ExitStack()  # the models stay in the cache until the program ends this process


def answer(question: Json, _: list[bytearray]) -> Answer:
    if not question:
        return {"probes": [[name, probe.requests] for name, probe in PROBES.items()]}, []
    if (name := question["name"]) not in PROBES:
        raise BadInput(f"there is no probe '{printable(name)}'; this release has {', '.join(PROBES)}")

    def write(draft: Path) -> None:
        draft.write_bytes(PROBES[name].model().SerializeToString())

    with reporting_files():
        return {}, [os.fsencode(in_use.enter_context(cached([name, *SOURCES], write)))]


def main() -> None:
    answer_questions(answer)
