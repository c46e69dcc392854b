"""The steps from a model to its blob, whichever build of OpenVINO takes them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from .options import Options
from .tools import ToolError

Value = TypeVar("Value")
UNBOUNDED = -1
MOST_COLOURS = 4


class Input(NamedTuple):
    name: str
    bounds: list[tuple[int, int]] | None  # the least and the most of each size; None if the rank is unknown

    def is_dynamic(self) -> bool:
        return self.bounds is None or any(least != most or most == UNBOUNDED for least, most in self.bounds)

    def __str__(self) -> str:
        sizes = (
            "?" if most == UNBOUNDED else str(most) if least == most else f"{least}..{most}"
            for least, most in self.bounds or []
        )
        return f"'{self.name}' ({'any shape' if self.bounds is None else 'x'.join(sizes) or 'a scalar'})"


class Model(Protocol):
    """Inputs go by their numbers. A failure is a `ToolError`."""

    def inputs(self) -> list[Input]: ...

    def reshape(self, shapes: Mapping[int, Sequence[int]]) -> None: ...

    def convert_inputs(self, types: Mapping[int, str], layouts: Mapping[int, tuple[str, str]]) -> None:
        """A pair of layouts is the caller's and the model's."""

    def export(self, properties: Mapping[str, str], blob: Path) -> None: ...


# Reads a model with the function that it is given, and writes a file. It can be pickled.
Job = Callable[[Callable[[], Model], Path], None]


def by_number(
    option: str, values: Mapping[str, Value], inputs: list[Input], unnamed: Sequence[int]
) -> dict[int, Value]:
    """A value without a name is for the inputs in `unnamed`."""
    names = [port.name for port in inputs]
    listed = f"the model takes {', '.join(map(str, inputs))}"
    if "" in values and not unnamed:
        raise ToolError(f"{option} needs an input's name, as in NAME=...: {listed}")
    for name in values:
        if name and name not in names:
            raise ToolError(f"{option}: there is no input '{name}'; {listed}")
    found = dict.fromkeys(unnamed, values[""]) if "" in values else {}
    return found | {names.index(name): value for name, value in values.items() if name}


def layout_pair(text: str, port: Input) -> tuple[str, str]:
    """Only in a picture do the sizes tell the model's layout: few colours, first or last, and more pixels."""
    given, _, own = text.partition(":")
    sizes = [most for _, most in port.bounds or []]
    if not own and len(sizes) in (3, 4, 5):
        batch, space = "N" * (len(sizes) > 3), "D" * (len(sizes) > 4) + "HW"
        few = [0 < size <= MOST_COLOURS for size in sizes[len(batch) :]]
        if sum(few) == 1:
            own = f"{batch}C{space}" if few[0] else f"{batch}{space}C" if few[-1] else ""
    if sorted(given) != sorted(own) or len(set(given)) != len(sizes) or len(given) != len(sizes):
        raise ToolError(
            f"--input-layout: {text} does not fit the input {port}, or leaves open how the model has it; "
            "give a letter for each axis, in your order and then in the model's, as in NHWC:NCHW"
        )
    return given, own


def fit_inputs(model: Model, options: Options) -> None:
    inputs = model.inputs()
    if shapes := by_number("--shape", options.shapes, inputs, [0] * (len(inputs) == 1)):
        for number, shape in shapes.items():
            if (bounds := inputs[number].bounds) is not None and len(bounds) != len(shape):
                raise ToolError(f"--shape gives {len(shape)} sizes for the input {inputs[number]}")
        try:
            model.reshape(shapes)
        except ToolError as error:
            raise ToolError(f"the model cannot take this --shape:\n{error}") from error
        inputs = model.inputs()
    types = by_number("--input-type", options.input_types, inputs, range(len(inputs)))
    rank = len(options.input_layouts.get("", "").partition(":")[0])
    fitting = [number for number, port in enumerate(inputs) if len(port.bounds or []) == rank]
    layouts = by_number("--input-layout", options.input_layouts, inputs, fitting or range(len(inputs)))
    if types or layouts:
        model.convert_inputs(types, {at: layout_pair(text, inputs[at]) for at, text in layouts.items()})


def make_blob(read: Callable[[], Model], blob: Path, options: Options, estimate: bool) -> None:
    try:
        model = read()
    except ToolError as error:
        raise ToolError(
            f"OpenVINO cannot read the model, which is damaged or not supported:\n{error}"
        ) from error
    fit_inputs(model, options)
    properties = options.properties(estimate)
    dynamic = [port for port in model.inputs() if port.is_dynamic()]
    if dynamic:  # OpenVINO would choose a mode whose blob is a program for the host
        properties.setdefault("NPU_COMPILATION_MODE", "DefaultHW")
    try:
        model.export(properties, blob)
    except ToolError as error:
        if not dynamic:
            raise
        advice = (f"The input {port} is dynamic; fix it with --shape {port.name}=SIZES." for port in dynamic)
        raise ToolError("\n".join([*advice, "The compiler said:", str(error)])) from error
