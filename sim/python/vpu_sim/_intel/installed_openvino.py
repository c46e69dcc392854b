"""A model in the installed OpenVINO. It runs in a process of its own, so that a crash can be reported."""

import contextlib
import io
import pickle
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .recipe import Input, Job
from .tools import ToolError, run

# Its arguments are the folder that holds this package, and a module. OpenVINO works without its telemetry.
LAUNCHER = """
import importlib, sys
sys.path.append(sys.argv[1])
sys.modules["openvino_telemetry"] = None
importlib.import_module(sys.argv[2]).main()
"""
JOB_NAME = "job.pickle"


def python_running(module: str) -> list[str | Path]:
    return [sys.executable, "-c", LAUNCHER, Path(__file__).absolute().parents[2], module]


@contextlib.contextmanager
def as_tool_error() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise ToolError(str(error).strip()) from error


class InstalledModel:
    @as_tool_error()
    def __init__(self, path: Path) -> None:
        import openvino

        self.openvino = openvino
        self.core = openvino.Core()
        self.core.get_versions("NPU")  # loads the plugin, with the operators that only it knows
        self.model = self.core.read_model(path)

    def inputs(self) -> list[Input]:
        found = []
        for number, port in enumerate(self.model.inputs):
            shape = port.partial_shape
            bounds = [(size.min_length, size.max_length) for size in shape] if shape.rank.is_static else None
            found.append(Input(port.any_name if port.names else str(number), bounds))
        return found

    @as_tool_error()
    def reshape(self, shapes: Mapping[int, Sequence[int]]) -> None:
        self.model.reshape(dict(shapes))

    @as_tool_error()
    def convert_inputs(self, types: Mapping[int, str], layouts: Mapping[int, tuple[str, str]]) -> None:
        steps = self.openvino.preprocess.PrePostProcessor(self.model)
        for number, name in types.items():
            steps.input(number).tensor().set_element_type(getattr(self.openvino.Type, name))
        for number, (given, own) in layouts.items():
            steps.input(number).tensor().set_layout(self.openvino.Layout(given))
            steps.input(number).model().set_layout(self.openvino.Layout(own))
        self.model = steps.build()

    @as_tool_error()
    def export(self, properties: Mapping[str, str], blob: Path) -> None:
        stream = io.BytesIO()
        self.core.compile_model(self.model, "NPU", properties).export_model(stream)
        blob.write_bytes(stream.getbuffer())


def main() -> None:
    model, job, result = pickle.loads(Path(JOB_NAME).read_bytes())
    try:
        job(lambda: InstalledModel(model), result)
    except ToolError as error:
        sys.exit(str(error))


def do_natively(job: Job, model: Path, result: Path) -> None:
    result.with_name(JOB_NAME).write_bytes(pickle.dumps((model.absolute(), job, result)))
    run("OpenVINO", python_running(__name__), result.parent)
