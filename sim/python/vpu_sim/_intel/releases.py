"""The releases of OpenVINO that hold the compiler: the installed one, or a Windows wheel."""

import importlib.util
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from .cache import cache_folder, setting_up
from .tools import ToolError, run, say

DEFAULT_VERSION = "2026.5.1"
DOWNLOAD_SIZE = "about 90 MB, and 260 MB unpacked"
PIP_FIX = f"{sys.executable} -m ensurepip, or on Debian: sudo apt install python3-pip"


def pip_command() -> list[str] | None:
    """An environment that uv made has no pip of its own."""
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    return next(
        (
            words
            for words in (["pip3"], ["uv", "tool", "run", f"--python={sys.executable}", "pip"])
            if shutil.which(words[0])
        ),
        None,
    )


def run_pip(what: str, arguments: list[str], scratch: Path) -> None:
    pip = pip_command()
    if pip is None:
        raise ToolError(f"{what} needs pip or uv; run {PIP_FIX}")
    run(what, [*pip, *arguments, "--no-deps", "--disable-pip-version-check"], TMPDIR=str(scratch))


def download_wheel(version: str, folder: Path) -> Path:
    wheel = ["--platform=win_amd64", "--python-version=3.11", "--only-binary=:all:", f"openvino=={version}"]
    run_pip(f"downloading OpenVINO {version}", ["download", f"--dest={folder}", *wheel], folder)
    return next(folder.glob("*.whl"))


def downloaded(folder: Path, what: str, download: Callable[[Path], Path]) -> Path:
    """On first use, `download` makes the folder's content somewhere in the one that it is given."""
    if folder.is_dir():
        return folder
    with setting_up("download"):
        if folder.is_dir():  # another run was quicker
            return folder
        say(f"downloading with pip, once: {what} into {folder}")
        for abandoned in folder.parent.glob(".partial-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as staging:
            download(Path(staging)).rename(folder)
    return folder


def checked_release(version: str) -> str:
    if not re.fullmatch(r"\d[\w.]*", version):
        raise ToolError(f"'{version}' is not a release of OpenVINO, such as {DEFAULT_VERSION}")
    return version


def package_folder(version: str) -> Path:
    return cache_folder() / f"openvino-{checked_release(version)}"


def windows_package(version: str = DEFAULT_VERSION) -> Path:
    """The `openvino` folder of a Windows wheel."""

    def unpack(staging: Path) -> Path:
        try:
            with zipfile.ZipFile(download_wheel(version, staging)) as archive:
                archive.extractall(staging)
        except zipfile.BadZipFile as error:
            raise ToolError(f"the wheel of OpenVINO {version} is damaged: {error}") from error
        if compiler_library(staging / "openvino") is None:
            raise ToolError(f"OpenVINO {version} has no NPU compiler in its wheel; try {DEFAULT_VERSION}")
        return staging / "openvino"

    what = f"Intel's compiler, in OpenVINO {version} for Windows ({DOWNLOAD_SIZE}),"
    return downloaded(package_folder(version), what, unpack)


def compiler_library(package: Path) -> Path | None:
    """The compiler in an `openvino` folder: the largest match, as a small loader has a similar name."""
    matches = package.glob("libs/*npu*compiler*")
    return max(matches, key=lambda path: path.stat().st_size, default=None)


def installed_release() -> str | None:
    """That of the OpenVINO which this Python imports, if it has the compiler."""
    spec = importlib.util.find_spec("openvino")
    if spec is None or spec.origin is None or compiler_library(Path(spec.origin).parent) is None:
        return None
    from importlib import metadata  # slow to import

    return metadata.version("openvino")
