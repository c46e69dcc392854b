"""The custom operators of this process, and the checks on what their functions give."""

import inspect
import numbers
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._channel import Answer, Json
from ._errors import BadInput

Cut = Literal["none", "rows", "elements"]
KernelCut = Literal[Cut, "cores"]
OutputType = tuple[DTypeLike, Sequence[int]]
Chip = Mapping[str, float]  # as models/npu/chip_numbers.h has it
Result = TypeVar("Result")


class TensorType(NamedTuple):
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


@dataclass(frozen=True)
class OperatorCall:
    """What `cycles` sees of one invocation, and `outputs` of a whole node."""

    inputs: list[TensorType]
    outputs: list[TensorType]
    attributes: Mapping[str, Any]
    """The node's, and the function's defaults for those that it lacks."""

    @property
    def elements(self) -> int:
        """Of the first output."""
        return int(np.prod(self.outputs[0].shape, dtype=np.int64))


OutputsFunction = Callable[[OperatorCall], OutputType | Sequence[OutputType]]


@dataclass(frozen=True)
class Cores:
    """Those that share a call of a kernel in the DSL. Its code and values depend on no more of the chip."""

    count: int
    vector_bits: int
    word_bits: int  # of a port to CMX
    scratch_bytes: int  # that each may use


@dataclass(frozen=True)
class Operator:
    name: str
    cut: KernelCut
    whole_inputs: tuple[int, ...]


@dataclass(frozen=True)
class PluginOperator(Operator):
    """It runs in the program, so that a crash in it spares this process."""

    file: Path


@dataclass(frozen=True)
class PythonOperator(Operator):
    function: Callable[..., Any]
    outputs: OutputsFunction | None

    def infer_outputs(self, call: OperatorCall) -> list[TensorType]:
        call = self._with_defaults(call)
        if self.outputs is None:
            return call.outputs
        given: Any = guarded("its outputs function", self.outputs, call)
        try:
            types = [
                output_type(*each) for each in (given if isinstance(given[0], tuple | list) else [given])
            ]
        except (TypeError, ValueError, LookupError) as error:
            raise BadInput(
                f"its outputs function must give (dtype, shape) or a list of them, not {given!r}"
            ) from error
        if len(types) != len(call.outputs):
            raise BadInput(f"its outputs function lists {len(types)}, and the node has {len(call.outputs)}")
        return types

    def _tensor_arguments(self, call: OperatorCall) -> list[TensorType]:
        return call.inputs

    def _with_defaults(self, call: OperatorCall) -> OperatorCall:
        """Refuses a node that the function cannot be called for."""
        try:
            signature = inspect.signature(self.function)
        except (TypeError, ValueError):  # as for NumPy's own functions
            return call
        try:
            signature.bind(*self._tensor_arguments(call), **call.attributes)
        except TypeError as error:
            raise BadInput(f"its function does not fit the node's inputs and attributes: {error}") from None
        parameters = signature.parameters.values()
        defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
        return replace(call, attributes={**defaults, **call.attributes})


class DslOperator(PythonOperator, ABC):
    @abstractmethod
    def service(self) -> Callable[[Json, Sequence[NDArray[Any]]], Answer]:
        """What answers the program's questions, with their inputs, during one command."""


@dataclass(frozen=True)
class FormulaOperator(PythonOperator):
    cycles: Callable[[OperatorCall], float]

    def count_cycles(self, call: OperatorCall) -> float:
        cycles: object = guarded("it", self.cycles, self._with_defaults(call))
        if isinstance(cycles, np.ndarray) and cycles.ndim == 0:
            cycles = cycles.item()
        if not isinstance(cycles, numbers.Real):
            raise BadInput(f"it must give a number, not {type(cycles).__name__}")
        return guarded("it", float, cycles)

    def compute(self, call: OperatorCall, inputs: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        given = guarded("its function", lambda: self.function(*inputs, **call.attributes))
        results = list(given) if isinstance(given, tuple | list) else [given]
        if len(results) != len(call.outputs):
            raise BadInput(f"its function gives {len(results)} arrays for {len(call.outputs)} outputs")
        return [as_output(index, results[index], wanted) for index, wanted in enumerate(call.outputs)]


registry: dict[str, PythonOperator | PluginOperator] = {}


def full_name(name: str) -> str:
    return name if "." in name else f"ai.onnx.{name}"


def describe_failure(error: BaseException) -> str:
    """With the innermost line of the file that the traceback enters first, which is the user's."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).parent != Path(__file__).parent and not frame.filename.startswith("<frozen")
    ]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}".removesuffix(": ") + place


def guarded(subject: str, function: Callable[..., Result], *arguments: object) -> Result:
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        raise BadInput(f"{subject} raised {describe_failure(error)}") from error


def output_type(dtype: DTypeLike, shape: Sequence[int]) -> TensorType:
    if dtype is None or not all(isinstance(size, int | np.integer) and 0 <= size < 2**63 for size in shape):
        raise ValueError(shape)
    return TensorType(np.dtype(dtype), tuple(map(int, shape)))


def as_output(index: int, result: object, wanted: TensorType) -> NDArray[Any]:
    """Floats of any width are rounded. Integers of any width must fit."""
    subject = f"its function's output {index}"
    if not isinstance(result, np.ndarray | np.generic | int | float):
        raise BadInput(f"{subject} must be an array, not {type(result).__name__}")
    array = np.asarray(result)
    if array.shape != wanted.shape:
        raise BadInput(f"{subject} must have the shape {wanted.shape}, not {array.shape}")
    if wanted.dtype.kind == "f":
        if array.dtype.kind != "f":
            raise BadInput(f"{subject} must hold floats, not {array.dtype}")
        # A finite number stays so, for the program to count as too large for fp16.
        limit = np.finfo(wanted.dtype).max
        if array.dtype.itemsize > wanted.dtype.itemsize:
            array = np.where(np.isinf(array), array, np.clip(array, -limit, limit))
    elif array.dtype.kind not in "biu":
        raise BadInput(f"{subject} must hold integers, not {array.dtype}")
    else:
        limits = np.iinfo(wanted.dtype)
        for extreme in (int(array.min()), int(array.max())):
            if not limits.min <= extreme <= limits.max:
                raise BadInput(f"{subject} holds {extreme}, which does not fit {wanted.dtype}")
    return array.astype(wanted.dtype)
