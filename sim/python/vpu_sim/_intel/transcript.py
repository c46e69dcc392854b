"""The lines of Python that take the recipe's steps in a user's own program."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from .options import Options
from .recipe import Input, Model, make_blob

# They stand in for the chip, which a user's OpenVINO finds by itself.
OFFLINE_PROPERTIES = ("NPU_COMPILER_TYPE", "NPU_PLATFORM")


class Transcript:
    """A model that writes down what is done to it, in place of being compiled."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.lines: list[str] = []

    def inputs(self) -> list[Input]:
        return self.model.inputs()

    def reshape(self, shapes: Mapping[int, Sequence[int]]) -> None:
        self.model.reshape(shapes)
        self.lines.append(f"model.reshape({dict(shapes)})")

    def convert_inputs(self, types: Mapping[int, str], layouts: Mapping[int, tuple[str, str]]) -> None:
        self.lines.append("steps = ov.preprocess.PrePostProcessor(model)")
        for number, name in types.items():
            self.lines.append(f"steps.input({number}).tensor().set_element_type(ov.Type.{name})")
        for number, (given, own) in layouts.items():
            self.lines.append(f'steps.input({number}).tensor().set_layout(ov.Layout("{given}"))')
            self.lines.append(f'steps.input({number}).model().set_layout(ov.Layout("{own}"))')
        self.lines.append("model = steps.build()")

    def export(self, properties: Mapping[str, str], blob: Path) -> None:
        chosen = {key: value for key, value in properties.items() if key not in OFFLINE_PROPERTIES}
        self.lines.append(f'compiled = core.compile_model(model, "NPU", {json.dumps(chosen)})')
        blob.write_text("\n".join(self.lines))


def write_steps(read: Callable[[], Model], file: Path, options: Options) -> None:
    make_blob(lambda: Transcript(read()), file, options, estimate=False)


def program(model: Path, steps: str) -> list[str]:
    opening = ["import openvino as ov", "core = ov.Core()", f"model = core.read_model({str(model)!r})"]
    return opening + steps.splitlines()
