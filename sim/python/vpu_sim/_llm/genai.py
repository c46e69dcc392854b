"""OpenVINO GenAI, in a folder of the user's cache, and the recordings that are made with it."""

import contextlib
import os
import pickle
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from .._cleanup import temporary_path
from .._intel.cache import KeyPart, cache_folder, cached
from .._intel.compiler import SOURCE_PLACES
from .._intel.installed_openvino import python_running
from .._intel.progress import showing_progress
from .._intel.releases import DEFAULT_VERSION, checked_release, downloaded, run_pip, windows_package
from .._intel.tools import ToolError, run
from .._intel.wine import bridge_command
from .architecture import Architecture

DEFAULT_GENAI = "2026.4.1"
RECORDER_VERSION = "1"  # to be raised when the same job comes to give another recording
JOB_NAME, RECORDING_NAME = "job.pickle", "recording"


class Job(NamedTuple):
    folder: Path
    is_speech: bool
    architecture: Architecture | None  # if the graph is to be built
    weights: str
    max_prompt: int
    min_response: int
    properties: dict[str, str]


def genai_folder(release: str) -> Path:
    """Apart from the user's packages, since GenAI needs an OpenVINO of its own release."""

    def install(staging: Path) -> Path:
        packages = [f"{name}=={release}" for name in ("openvino", "openvino-genai", "openvino-tokenizers")]
        options = ["--only-binary=:all:", f"--target={staging / 'packages'}"]
        run_pip(f"downloading OpenVINO GenAI {release}", ["install", *options, *packages], staging)
        return staging / "packages"

    folder = cache_folder() / f"genai-{checked_release(release)}-{sys.implementation.cache_tag}"
    return downloaded(folder, f"OpenVINO GenAI {release} (about 70 MB, and 200 MB unpacked)", install)


def record(job: Job, chip: list[str], release: str, recording: Path) -> None:
    bridge_command()  # nothing is downloaded that could not run
    windows_package()
    packages = genai_folder(release)
    what = f"compiling {job.folder.name} as GenAI would"
    # Not among the temporary files, which may be in memory: a head has gigabytes.
    with temporary_path(cache_folder(), ".recording-") as scratch:
        scratch.mkdir(0o700)
        (scratch / JOB_NAME).write_bytes(pickle.dumps(job))
        device = [os.environ["VPU_SIM_BINARY"], "exec", *chip, f"--log-calls={scratch}", "--"]
        search_path = os.pathsep.join([str(packages), *filter(None, [os.environ.get("PYTHONPATH")])])

        def progress() -> str:
            return f"{what}, at blob {1 + sum(file.name.isdigit() for file in scratch.iterdir())}"

        try:
            with showing_progress(progress):
                run(
                    what,
                    [*device, *python_running(f"{__package__}.recorder")],
                    scratch,
                    PYTHONPATH=search_path,
                )
        except ToolError as error:
            raise ToolError(SOURCE_PLACES.sub("", str(error))) from error
        shutil.move(scratch / RECORDING_NAME, recording)


def cached_recording(
    job: Job, files: list[Path], chip: list[str], release: str
) -> contextlib.AbstractContextManager[Path]:
    """Weights go by their size and date, since reading gigabytes would take longer than the simulation."""
    release = release or DEFAULT_GENAI
    key: list[KeyPart] = [
        RECORDER_VERSION,
        DEFAULT_VERSION,
        release,
        *chip,
        repr(job._replace(folder=Path())),
    ]
    for file in [] if job.architecture else files:
        key.append(repr((file.stat().st_size, file.stat().st_mtime_ns)) if file.suffix == ".bin" else file)
    return cached(key, lambda draft: record(job, chip, release, draft))
