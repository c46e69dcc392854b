"""Compiles a model into a blob, with the installed OpenVINO or under Wine."""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

from .options import Options
from .releases import DEFAULT_VERSION, installed_release, windows_package
from .tools import ToolError, replacing, run
from .windows_openvino import compile_under_wine
from .wine import bridge_command

BLOB_NAME = "model.blob"
ESTIMATE_NAME = "compileTimeScheduleTrace.json"  # the compiler writes it into its working directory

# A process of its own keeps a crash of the compiler reportable.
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


def prepare(version: str | None) -> Path | None:
    """Sets up what this release needs, and returns its Windows package. None for the installed OpenVINO."""
    installed = installed_release()
    if installed and version in (None, installed):
        return None
    bridge_command()  # nothing is downloaded that could not run
    return windows_package(version or DEFAULT_VERSION)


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
        properties = options.properties(estimate is not None)
        if package := prepare(version):
            try:
                compile_under_wine(package, model, properties, scratch / BLOB_NAME)
            except ToolError as error:
                raise ToolError(f"compiling {model} failed:\n{error}") from error
        else:
            pairs = [word for pair in properties.items() for word in pair]
            command = [sys.executable, "-c", NATIVE_LAUNCHER, str(model.absolute()), BLOB_NAME, *pairs]
            run(f"compiling {model}", command, scratch)
        for name, draft in drafts.items():
            if not (scratch / name).is_file():
                raise ToolError(f"the compiler ended without writing {outputs[name]}")
            shutil.move(scratch / name, draft)
