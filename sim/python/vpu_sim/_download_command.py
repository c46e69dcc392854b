"""Fetches Intel's compiler for `vpu-sim learn-kernels`: the other end of sim/input/kernels."""

import fnmatch
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from ._channel import Answer, Json, answer_questions
from ._cleanup import temporary_path
from ._errors import BadInput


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
        # The Linux wheels leave the compiler out.
        wheel = ["--platform=win_amd64", "--only-binary=:all:", f"openvino=={question['release']}"]
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", str(folder), *wheel]
        done = subprocess.run(pip, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise BadInput(f"pip cannot download this release of OpenVINO:\n{done.stderr.strip()}")
        try:
            return {}, [library_in(next(folder.glob("*.whl")))]
        except zipfile.BadZipFile as error:
            raise BadInput(f"its wheel is damaged: {error}") from error


def main() -> None:
    answer_questions(answer)
