"""The other end of sim/study/calibration.cpp: SciPy fits a config to rows of measurements."""

import os
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path

from ._calibration.fitting import Calibration
from ._calibration.networks import read_rows
from ._calibration.simulator import Simulator
from ._channel import Answer, Json, answer_questions
from ._intel.progress import showing_progress
from ._process import find_program


def yaml_lines(values: Mapping[str, float], indent: str = "") -> Iterator[str]:
    for name, keys in groupby(sorted(values), lambda key: key.partition(".")[0]):
        if name in values:
            yield f"{indent}{name}: {values[name]:g}\n"
        else:
            yield f"{indent}{name}:\n"
            yield from yaml_lines({key.partition(".")[2]: values[key] for key in keys}, indent + "  ")


def answer(question: Json, paths: list[bytearray]) -> Answer:
    config, blobs, *files = (os.fsdecode(bytes(path)) for path in paths)
    simulator = Simulator(find_program(), config, question["fixed"])
    with showing_progress("fitting"):
        calibration = Calibration(
            simulator, question["platform"], question["fit"], question["keep"], question["folds"]
        )
        folder = Path(blobs) if blobs else None
        calibration.run(
            [row for file in files for row in read_rows(Path(file), folder, simulator, question["probes"])]
        )
    return {
        "text": "".join(f"{line}\n" for line in calibration.lines),
        "yaml": "".join(yaml_lines(question["fixed"] | calibration.values)),
        "plots": calibration.plots,
    }, []


def main() -> None:
    answer_questions(answer)
