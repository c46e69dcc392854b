"""Finds Intel's NPU compiler and runs it, with no NPU.

OpenVINO's Windows wheels hold the compiler and its Linux wheels do not. Where the installed OpenVINO lacks
it, the Windows wheel is downloaded once and run under Wine.
"""

import contextlib
import importlib.metadata
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

TILES = {"3720": 2, "4000": 6, "5010": 3, "5020": 1}  # of each platform
DEFAULT_VERSION = "2026.5.1"

MINGW = "x86_64-w64-mingw32-gcc"
DEBIAN_PACKAGES = {"wine": "wine wine64", MINGW: "gcc-mingw-w64-x86-64-posix"}
PARAMETERS_KEY = "NPU_COMPILATION_MODE_PARAMS"
BLOB_NAME = "model.blob"
ESTIMATE_NAME = "compileTimeScheduleTrace.json"  # the compiler writes it into its working directory

# Takes the same arguments as wine_launcher.c. A process of its own keeps a crash of the compiler reportable.
NATIVE_LAUNCHER = """
import io, pathlib, sys, openvino
model, blob, *words = sys.argv[1:]
stream = io.BytesIO()
try:
    openvino.Core().compile_model(model, "NPU", dict(zip(words[::2], words[1::2]))).export_model(stream)
except RuntimeError as error:
    sys.exit(str(error))
pathlib.Path(blob).write_bytes(stream.getbuffer())
"""


class ToolError(Exception):
    """A failure that the user can act on. Its text is the whole message."""


@dataclass(frozen=True)
class Options:
    platform: str = "4000"
    profile: bool = False
    tiles: int | None = None
    parameters: Sequence[str] = ()
    overrides: Mapping[str, str] = field(default_factory=dict)

    def properties(self, estimate: bool) -> dict[str, str]:
        """The OpenVINO properties that ask for these options."""
        result = {"NPU_COMPILER_TYPE": "PLUGIN", "NPU_PLATFORM": self.platform}
        if self.profile:
            result["PERF_COUNT"] = "YES"
        if self.tiles is not None:
            result["NPU_TILES"] = str(self.tiles)
        result.update(self.overrides)
        parameters = [*result.pop(PARAMETERS_KEY, "").split(), *self.parameters]
        if estimate:
            parameters.append("enable-schedule-trace=true")
        if parameters:
            result[PARAMETERS_KEY] = " ".join(parameters)
        return result


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "vpu-sim"


def run(what: str, command: Sequence[str | Path], folder: Path | None = None, **variables: str) -> None:
    """Runs a command quietly; if it fails, what it printed becomes the error."""
    environment = {**os.environ, "WINEDEBUG": "-all", "WINEPREFIX": str(cache_folder() / "wine"), **variables}
    # A file, because Wine's server would hold a pipe open long after the command has ended.
    with tempfile.TemporaryFile() as log:
        status = subprocess.call(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        log.seek(0)
        printed = log.read().decode(errors="replace").strip()
    if status != 0:
        raise ToolError(f"{what} failed:\n{printed or f'exit status {status}'}")


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path to write, which replaces `target` in one step if the block succeeds."""
    if target.is_dir():
        raise ToolError(f"cannot write {target}: it is a folder")
    if target.exists() and not target.is_file():
        raise ToolError(f"cannot write {target}: it is not a regular file")
    real = target.resolve()
    try:
        staging = tempfile.TemporaryDirectory(prefix=".partial-", dir=real.parent)
    except OSError as error:
        raise ToolError(f"cannot write {target}: {error.strerror}") from error
    with staging:
        draft = Path(staging.name, real.name)
        yield draft
        draft.replace(real)


def windows_package(version: str) -> Path:
    """The `openvino` folder of a Windows wheel, downloaded on first use."""
    package = cache_folder() / f"openvino-{version}"
    if package.is_dir():
        return package
    print(f"downloading OpenVINO {version} for Windows into {package}", file=sys.stderr)
    package.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=package.parent) as staging:
        wheel = [
            "--platform=win_amd64",
            "--python-version=3.11",
            "--only-binary=:all:",
            f"openvino=={version}",
        ]
        run("pip download", [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", staging, *wheel])
        with zipfile.ZipFile(next(Path(staging).glob("*.whl"))) as archive:
            archive.extractall(staging)
        unpacked = Path(staging, "openvino")
        if compiler_library(unpacked) is None:
            raise ToolError(f"OpenVINO {version} has no NPU compiler in its wheel; try {DEFAULT_VERSION}")
        if not package.is_dir():  # another run may have been quicker
            unpacked.rename(package)
    return package


def compiler_library(package: Path) -> Path | None:
    """The compiler in an `openvino` folder: the largest match, as a small loader has a similar name."""
    matches = package.glob("libs/*npu*compiler*")
    return max(matches, key=lambda path: path.stat().st_size, default=None)


def installed_has_compiler(version: str | None) -> bool:
    spec = importlib.util.find_spec("openvino")
    if spec is None or spec.origin is None or compiler_library(Path(spec.origin).parent) is None:
        return False
    return version is None or version == importlib.metadata.version("openvino")


def wine_launcher(version: str) -> Path:
    missing = [tool for tool in DEBIAN_PACKAGES if shutil.which(tool) is None]
    if missing:
        packages = " ".join(DEBIAN_PACKAGES[tool] for tool in missing)
        raise ToolError(
            f"no installed OpenVINO has the NPU compiler, and running its Windows build needs "
            f"{' and '.join(missing)}; on Debian: sudo apt install {packages}"
        )
    package = windows_package(version)
    source = Path(__file__).with_name("wine_launcher.c")
    launcher = package / "libs" / "launcher.exe"  # beside the libraries, where Windows looks for them
    if not launcher.exists() or launcher.stat().st_mtime < source.stat().st_mtime:
        run("setting up Wine", ["wine", "winecfg", "-v", "win10"])
        with replacing(launcher) as draft:
            library = package / "libs" / "openvino_c.dll"
            flags = ["-municode", "-static", f"-I{package / 'include'}"]
            run("building the launcher", [MINGW, *flags, source, library, "-o", draft])
    return launcher


def compile_model(
    model: Path, blob: Path, options: Options, estimate: Path | None = None, version: str | None = None
) -> None:
    """Writes the blob, and the compiler's schedule if asked. A failure leaves both as they were."""
    if not model.is_file():
        raise ToolError(f"cannot read {model}: {'not a file' if model.exists() else 'no such file'}")
    outputs = {BLOB_NAME: blob} | ({ESTIMATE_NAME: estimate} if estimate else {})
    taken = {model.resolve()} | ({model.with_suffix(".bin").resolve()} if model.suffix == ".xml" else set())
    for path in outputs.values():
        if path.resolve() in taken:
            raise ToolError(f"cannot write {path}: it is the model or another output")
        taken.add(path.resolve())

    with contextlib.ExitStack() as stack:
        drafts = {name: stack.enter_context(replacing(path)) for name, path in outputs.items()}
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        command: list[str | Path]
        if installed_has_compiler(version):
            command = [sys.executable, "-c", NATIVE_LAUNCHER, model.absolute(), BLOB_NAME]
        else:
            command = ["wine", wine_launcher(version or DEFAULT_VERSION), f"Z:{model.absolute()}", BLOB_NAME]
        for pair in options.properties(estimate is not None).items():
            command += pair
        run(f"compiling {model}", command, scratch)
        for name, draft in drafts.items():
            if not (scratch / name).is_file():
                raise ToolError(f"the compiler ended without writing {outputs[name]}")
            shutil.move(scratch / name, draft)
