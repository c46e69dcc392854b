"""A kernel as a custom operator, and as something to try on arrays."""

import inspect
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._channel import Answer, Json
from .._errors import BadInput
from .._operator_link import call_from_json
from .._operator_registry import (
    Chip,
    Cores,
    DslOperator,
    KernelCut,
    OperatorCall,
    OutputsFunction,
    TensorType,
    full_name,
    registry,
)
from .._operators import checked_definition, default_shape
from .._package import ENCODED_PLATFORM
from .._workspace import File, Value, open_workspace, options, path_argument
from ._call import CheckedCall, read_programs
from ._reader import Source
from ._timing import Share


@dataclass(frozen=True)
class KernelResult:
    """Times are those of the slowest core, with warm caches."""

    outputs: list[NDArray[Any]]
    """Empty if only the time was asked for."""
    cycles: float
    time_us: float
    bound: str
    shares: list[Share]
    """The largest first. They sum to `cycles`."""
    ddr_bytes: int
    """That the DMAs of all cores move."""


def chip_of(config: File, changes: Mapping[str, Value] | None = None) -> Chip:
    with open_workspace() as workspace:
        numbers, _ = workspace.call(["config", path_argument(config), *options(set=changes, numbers=True)])
    return dict(json.loads(numbers))


def cores_of(chip: Chip, count: int) -> Cores:
    room_bytes = int(chip["workspace_bytes"] // chip["shaves_per_tile"])
    return Cores(count, int(chip["vector_bits"]), int(chip["word_bits"]), room_bytes)


@dataclass(frozen=True)
class Kernel(DslOperator):
    """What `kernel` makes of a function. Another kernel can call it as a helper."""

    source: Source

    def __call__(self, *_: object, **__: object) -> None:
        raise BadInput(f"outside a kernel, call {self.function.__name__}.run(...) with the inputs")

    def run(
        self,
        *inputs: ArrayLike,
        config: File = ENCODED_PLATFORM,
        set: Mapping[str, Value] | None = None,
        cores: int | None = None,
        values: bool = True,
        **attributes: Any,
    ) -> KernelResult:
        """Runs one call on arrays. The other keywords are the node's attributes.

        One core takes the whole tensors, as if CMX held them. With `cut="cores"` it is `cores` of them, by
        default all of the chip's. Without `values`, only the shapes and types of the inputs count.
        """
        chip, arrays = chip_of(config, set), [np.asarray(each) for each in inputs]
        most = int(chip["tiles"] * chip["shaves_per_tile"]) if self.cut == "cores" else 1
        if cores is not None and (type(cores) is not int or not 1 <= cores <= most):
            raise BadInput(f"with cut={self.cut!r} on this chip, cores is from 1 to {most}, not {cores!r}")
        node = self._node_of(arrays, attributes)
        call = self.checked(self._as_one_piece(node), cores_of(chip, cores or most))
        timings = [call.timing(core, chip) for core in range(cores or most)]
        slowest = max(timings, key=lambda timing: timing.cycles)
        outputs = []
        if values:
            spread = map(np.broadcast_to, arrays, self._broadcast_shapes(node))
            outputs = [
                array.reshape(shape)
                for array, (_, shape) in zip(call.outputs(list(spread)), node.outputs, strict=True)
            ]
        entry = Share("kernel call", self.source.home.line, chip["shave.call_cycles"])
        cycles = entry.cycles + slowest.cycles
        shares = sorted([entry, *slowest.shares], key=lambda share: -share.cycles)
        ddr_bytes = sum(timing.ddr_bytes for timing in timings)
        return KernelResult(
            outputs, cycles, cycles / chip["shave.clock_mhz"], slowest.bound, shares, ddr_bytes
        )

    def service(self) -> Callable[[Json, Sequence[NDArray[Any]]], Answer]:
        return KernelService(self).answer

    def checked(self, call: OperatorCall, cores: Cores) -> CheckedCall:
        return CheckedCall(self.source, self._with_defaults(call), cores, in_ddr=self.cut == "cores")

    def scratch_bytes(self, node: OperatorCall, cores: Cores) -> int:
        """That a core needs for the whole node, and so for any piece."""
        call = self._with_defaults(self._as_one_piece(node))
        programs = read_programs(self.source, call, cores, in_ddr=self.cut == "cores")
        return max(program.scratch_bytes for program in programs)

    def _tensor_arguments(self, call: OperatorCall) -> list[TensorType]:
        return call.inputs + call.outputs

    def _node_of(self, arrays: Sequence[NDArray[Any]], attributes: Mapping[str, Any]) -> OperatorCall:
        parameters = inspect.signature(self.function).parameters.values()
        for each in parameters:
            is_attribute = each.kind is each.KEYWORD_ONLY or each.default is not each.empty
            if is_attribute and each.name in ("config", "set", "cores", "values"):
                raise BadInput(
                    f"`{each.name}` is an option of `run`, so it cannot be given to {self.name}; run a "
                    "kernel that calls this one"
                )
        tensors = sum(
            each.kind <= each.POSITIONAL_OR_KEYWORD
            and each.default is each.empty
            and each.name not in attributes
            for each in parameters
        )
        if not 0 < len(arrays) < tensors:
            raise BadInput(f"{self.name} has {tensors} tensors, so give it its inputs but no outputs")
        if not all(array.size for array in arrays):
            raise BadInput(f"{self.name} takes no empty tensors")
        inputs = [TensorType(array.dtype, array.shape) for array in arrays]
        usual = TensorType(inputs[0].dtype, default_shape(self, inputs))
        node = OperatorCall(inputs, [usual] * (tensors - len(arrays)), attributes)
        return replace(node, outputs=self.infer_outputs(node))

    def _is_cut(self, number: int, tensor: TensorType) -> bool:
        if self.cut not in ("rows", "elements") or number in self.whole_inputs:
            return False
        return self.cut == "elements" or number == 0 or len(tensor.shape) > 1

    def _broadcast_shapes(self, node: OperatorCall) -> list[tuple[int, ...]]:
        usual = default_shape(self, node.inputs)
        shapes = [tensor.shape for tensor in node.inputs]
        for number, tensor in enumerate(node.inputs):
            if self._is_cut(number, tensor):
                shapes[number] = usual if self.cut == "elements" else usual[:-1] + tensor.shape[-1:]
        return shapes

    def _as_one_piece(self, node: OperatorCall) -> OperatorCall:
        """In the shapes that sim/compiler/instructions/operators/custom.cpp gives to each piece."""
        if self.cut not in ("rows", "elements"):
            return node
        usual = default_shape(self, node.inputs)
        outer = usual if self.cut == "elements" else usual[:-1]
        if not usual and self.cut == "rows":
            raise BadInput("its first input is a scalar, which has no rows")

        def piece(dtype: np.dtype[Any], shape: tuple[int, ...]) -> TensorType:
            if shape[: len(outer)] != outer or len(shape) > len(usual):
                raise BadInput(
                    f"it is cut into {self.cut}, so inputs of {usual} cannot give an output of {shape}"
                )
            return TensorType(dtype, (math.prod(outer), *shape[len(outer) :]))

        shapes = self._broadcast_shapes(node)
        inputs = [
            piece(tensor.dtype, shapes[number]) if self._is_cut(number, tensor) else tensor
            for number, tensor in enumerate(node.inputs)
        ]
        return OperatorCall(inputs, [piece(*tensor) for tensor in node.outputs], node.attributes)


class KernelService:
    """What it remembers goes by all that a question says, the chip included."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._checked = lru_cache(64)(self._check)
        self._cost = lru_cache(1024)(self._time)

    def answer(self, question: Json, inputs: Sequence[NDArray[Any]]) -> Answer:
        call, cores = json.dumps(question["call"]), Cores(**question["cores"])
        if question["ask"] == "scratch":
            return {"scratch_bytes": self._kernel.scratch_bytes(call_from_json(question["call"]), cores)}, []
        if question["ask"] == "cycles":
            return self._cost(call, cores, question["core"], tuple(question["chip"].items())), []
        return {}, [array.tobytes() for array in self._checked(call, cores).outputs(inputs)]

    def _check(self, call: str, cores: Cores) -> CheckedCall:
        return self._kernel.checked(call_from_json(json.loads(call)), cores)

    def _time(self, call: str, cores: Cores, core: int, chip: tuple[tuple[str, float], ...]) -> Json:
        cycles, bound, _, cmx_bytes, ddr_bytes = self._checked(call, cores).timing(core, dict(chip))
        return {"cycles": cycles, "bound": bound, "cmx_bytes": cmx_bytes, "ddr_bytes": ddr_bytes}


def kernel(
    name: str,
    *,
    cut: KernelCut = "none",
    whole_inputs: Iterable[int] = (),
    outputs: OutputsFunction | None = None,
) -> Callable[[Callable[..., None]], Kernel]:
    """Makes a function in the DSL the SHAVE kernel of the ONNX nodes called `domain.OpType`.

    It takes the inputs and then the outputs as buffers, and the attributes as keywords. The arguments are
    those of `vpu_sim.operator`. With `cut="cores"`, every SHAVE gets the whole tensors in DDR, and moves its
    own share.
    """
    indices = checked_definition(name, cut, KernelCut, whole_inputs, outputs)

    def register(function: Callable[..., None]) -> Kernel:
        if not isinstance(function, FunctionType):
            raise BadInput(f"{name}: a kernel is a function, not a {type(function).__name__}")
        made = registry[full_name(name)] = Kernel(
            full_name(name), cut, indices, function, outputs, Source(function)
        )
        return made

    return register
