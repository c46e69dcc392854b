"""What this machine has of all that the commands need. It changes nothing, and uses no network."""

import importlib.metadata
import importlib.util
import os
import platform
import shlex
import shutil
import sys
from typing import NamedTuple

from . import cache, releases, wine
from .tools import ToolError, run

PACKAGES = {
    "numpy": "packages and the Python calls",
    "onnx": "packages",
    "onnxruntime": "packages",
    "scipy": "calibrate",
    "openvino": "the virtual NPU",
}
DOWNLOAD_FIX = "vpu-sim doctor --download"


class Need(NamedTuple):
    name: str
    state: str
    fix: str = ""  # empty if it is met


def package(name: str) -> Need:
    for distribution in (name, f"{name}-openvino", f"{name}-gpu"):  # ONNX Runtime has several builds
        for found in importlib.metadata.distributions(name=distribution):
            return Need(name, found.version)
    python = shlex.quote(sys.executable)
    install = f"{python} -m pip install"
    if not importlib.util.find_spec("pip"):
        has_uv = shutil.which("uv")
        install = f"uv pip install --python {python}" if has_uv else f"{python} -m ensurepip && {install}"
    return Need(name, f"needed for {PACKAGES[name]}", f"{install} {name}")


def wine_program() -> Need:
    program = shutil.which("wine")
    if program is None:
        return Need("Wine", "needed for Intel's compiler", wine.WINE_FIX)
    try:
        run(f"{program} --version", [program, "--version"])
    except (ToolError, OSError) as error:
        return Need("Wine", " ".join(str(error).split()), wine.WINE_FIX)
    return Need("Wine", program)


def bridge() -> Need:
    try:
        return Need("Wine bridge", str(wine.find_bridge()))
    except ToolError as error:
        return Need("Wine bridge", str(error), "sudo apt install binutils, and install vpu-sim again")


def compiler() -> list[Need]:
    if release := releases.installed_release():
        return [Need("Intel's compiler", f"in the installed OpenVINO {release}")]
    needs, folder = [wine_program(), bridge()], releases.package_folder(releases.DEFAULT_VERSION)
    if releases.compiler_library(folder):
        return [*needs, Need("Intel's compiler", str(folder))]
    if folder.exists():
        fix = f"rm -r {shlex.quote(str(folder))} && {DOWNLOAD_FIX}"
        return [*needs, Need("Intel's compiler", f"{folder} is incomplete", fix)]
    if releases.pip_command() is None:
        needs.append(Need("pip", "needed to download Intel's compiler", releases.PIP_FIX))
    state = f"the first model downloads it ({releases.DOWNLOAD_SIZE})"
    return [*needs, Need("Intel's compiler", state, DOWNLOAD_FIX)]


def cache_state() -> Need:
    folder = cache.cache_folder()
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        return Need("Cache", f"{folder} cannot be written", "export XDG_CACHE_HOME=ANOTHER_FOLDER")
    try:
        limit_mb = cache.limit_bytes() / 1e6
    except ToolError as error:
        return Need("Cache", str(error), f"unset {cache.LIMIT_VARIABLE}")
    used_mb = sum(status.st_size for status in cache.entries().values()) / 1e6
    free_gb = shutil.disk_usage(nearest).free / 1e9
    return Need("Cache", f"{folder}: {used_mb:.0f} of {limit_mb:g} MB of blobs, {free_gb:.1f} GB free")


def all_needs() -> list[Need]:
    python = Need("Python", f"{platform.python_version()}, {sys.executable}")
    return [python, *map(package, PACKAGES), *compiler(), cache_state()]
