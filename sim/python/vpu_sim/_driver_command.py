"""Compiles for the virtual NPU: the other end of sim/device/worker/client.cpp."""

from pathlib import Path

from ._channel import Answer, Json, answer_questions
from ._intel.cache import cached
from ._intel.driver_compiler import Device, DriverCompiler
from ._intel.progress import showing_progress
from ._intel.releases import DEFAULT_VERSION
from ._intel.tools import reporting_files


def answer(question: Json, parts: list[bytearray]) -> Answer:
    model, flags = parts

    def make(result: Path) -> None:
        with (
            DriverCompiler(Device(*question["device"])) as compiler,
            showing_progress("compiling for the NPU"),
        ):
            result.write_bytes(
                (compiler.query if question["only_queries"] else compiler.compile)(model, flags)
            )

    with reporting_files(), cached(["driver", DEFAULT_VERSION, repr(question), model, flags], make) as result:
        return {}, [result.read_bytes()]


def main() -> None:
    answer_questions(answer)
