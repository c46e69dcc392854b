"""Fetches Intel's compiler for `vpu-sim learn-kernels`: the other end of sim/input/kernels."""

import fnmatch
import tempfile
import zipfile
from pathlib import Path

from ._channel import Answer, Json, answer_questions
from ._cleanup import temporary_path
from ._errors import BadInput
from ._intel.releases import download_wheel


def library_in(wheel: Path) -> bytes:
    with zipfile.ZipFile(wheel) as archive:
        matches = fnmatch.filter(archive.namelist(), "*/libs/*npu*compiler*")
        if not matches:
            raise BadInput(
                "its wheel has no NPU compiler; give the library of the driver that wrote the blob"
            )
        # A small loader has a similar name.
        return archive.read(max(matches, key=lambda name: archive.getinfo(name).file_size))


def answer(question: Json, _: list[bytearray]) -> Answer:
    with temporary_path(Path(tempfile.gettempdir()), "vpu-sim-") as folder:
        folder.mkdir()
        try:
            return {}, [library_in(download_wheel(question["release"], folder))]
        except zipfile.BadZipFile as error:
            raise BadInput(f"its wheel is damaged: {error}") from error


def main() -> None:
    answer_questions(answer)
