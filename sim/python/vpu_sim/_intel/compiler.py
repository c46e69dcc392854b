"""Compiles a model into a blob, with the installed OpenVINO or under Wine."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from .._cleanup import temporary_path
from .cache import cached
from .installed_openvino import do_natively
from .model_files import files_of
from .options import Options
from .progress import showing_progress
from .recipe import Job, make_blob
from .releases import DEFAULT_VERSION, installed_release, windows_package
from .tools import ToolError, replacing
from .transcript import program, write_steps
from .windows_openvino import OpenVino, WindowsModel, reachable
from .wine import bridge_command

BLOB_NAME = "model.blob"
ESTIMATE_NAME = "compileTimeScheduleTrace.json"  # the compiler writes it into its working directory
RECIPE_VERSION = "1"  # to be raised when the same options come to give another blob
# Lines that only say where in OpenVINO's source an error passed.
SOURCE_PLACES = re.compile(
    r"^(OpenVINO failed|(Exception from|Check '.*' failed at) \S+:\d+):\n", re.MULTILINE
)


def is_installed(version: str | None) -> bool:
    installed = installed_release()
    return installed is not None and version in (None, installed)


def prepare(version: str | None) -> Path | None:
    """Sets up what this release needs, and returns its Windows package. None for the installed OpenVINO."""
    if is_installed(version):
        return None
    bridge_command()  # nothing is downloaded that could not run
    return windows_package(version or DEFAULT_VERSION)


@contextlib.contextmanager
def compiling(
    files: Sequence[Path], job: Job, platform: str, version: str | None, names: Iterable[str] = (BLOB_NAME,)
) -> Iterator[Path]:
    """Yields a folder with the files of these names, which the job wrote."""
    package = prepare(version)
    what = f"compiling {files[0]} for {platform}"
    with temporary_path(Path(tempfile.gettempdir()), "vpu-sim-") as scratch:
        scratch.mkdir(0o700)
        try:
            with showing_progress(what):
                if package is None:
                    do_natively(job, files[0], scratch / BLOB_NAME)
                else:
                    with OpenVino(package / "libs" / "openvino_c.dll", scratch) as openvino:
                        read = partial(WindowsModel, openvino, reachable(files, scratch / "links"))
                        job(read, scratch / BLOB_NAME)
            for name in names:
                if not (scratch / name).is_file():
                    raise ToolError(f"the compiler ended without writing {name}")
        except ToolError as error:
            raise ToolError(f"{what} failed:\n{SOURCE_PLACES.sub('', str(error))}") from error
        yield scratch


def compile_model(
    model: Path, blob: Path, options: Options, estimate: Path | None = None, version: str | None = None
) -> None:
    """Writes the blob, and the compiler's schedule if asked. A failure leaves both as they were."""
    files = files_of(model)
    outputs = {BLOB_NAME: blob} | ({ESTIMATE_NAME: estimate} if estimate else {})
    taken = {path.resolve() for path in files}
    for path in outputs.values():
        if path.resolve() in taken:
            raise ToolError(f"cannot write {path}: it is the model or another output")
        taken.add(path.resolve())

    with contextlib.ExitStack() as stack:
        drafts = {name: stack.enter_context(replacing(path)) for name, path in outputs.items()}
        job = partial(make_blob, options=options, estimate=estimate is not None)
        written = stack.enter_context(compiling(files, job, options.platform, version, outputs))
        for name, draft in drafts.items():
            shutil.move(written / name, draft)


def cached_result(
    files: Sequence[Path], job: Job, options: Options, version: str | None, *kind: str
) -> contextlib.AbstractContextManager[Path]:
    def states() -> list[tuple[int, int]]:
        return [(path.stat().st_ino, path.stat().st_ctime_ns) for path in files]

    def make(draft: Path) -> None:
        with compiling(files, job, options.platform, version) as written:
            if states() != when_hashed:
                raise ToolError(f"{files[0]} changed while it was compiled")
            shutil.move(written / BLOB_NAME, draft)

    when_hashed = states()
    release = f"installed {installed_release()}" if is_installed(version) else version or DEFAULT_VERSION
    return cached([RECIPE_VERSION, release, repr(options), *kind, *files], make)


def cached_blob(
    files: Sequence[Path], options: Options, version: str | None = None
) -> contextlib.AbstractContextManager[Path]:
    """The blob of a model's `files_of`, which is compiled unless the cache has it."""
    return cached_result(files, partial(make_blob, options=options, estimate=False), options, version)


def openvino_lines(files: Sequence[Path], options: Options, version: str | None = None) -> list[str]:
    """A program in Python that compiles the model with these options, on a machine with an NPU."""
    with cached_result(files, partial(write_steps, options=options), options, version, "steps") as steps:
        return program(files[0], steps.read_text())
