"""Custom operators: defining them, loading them, and telling the partitioner of them."""

import itertools
import json
import os
import re
import sys
import types
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import numpy as np

from ._errors import BadInput
from ._operator_link import attribute_value, types_from_json, types_to_json
from ._operator_registry import (
    Cut,
    FormulaOperator,
    Operator,
    OperatorCall,
    OutputsFunction,
    PluginOperator,
    TensorType,
    full_name,
    guarded,
    registry,
)
from ._workspace import File, Json, open_workspace, path_argument

if TYPE_CHECKING:
    import onnx

Function = TypeVar("Function", bound=Callable[..., Any])

NAME = re.compile(r"[\w-][\w.-]{0,126}[\w-]", re.ASCII)
file_numbers = itertools.count()


def operator(
    name: str,
    *,
    cycles: Callable[[OperatorCall], float],
    cut: Cut = "none",
    whole_inputs: Iterable[int] = (),
    outputs: OutputsFunction | None = None,
) -> Callable[[Function], Function]:
    """Makes a function the SHAVE kernel of the ONNX nodes called `domain.OpType`, in place of any other.

    The function takes the inputs as arrays and the attributes as keywords, and returns an array or a tuple.
    `cycles` gives the SHAVE cycles of one invocation. `cut` says that the function also works on pieces,
    "rows" or "elements", of all inputs but the `whole_inputs`. `outputs` gives `(dtype, shape)` for outputs
    that are not like the first input.
    """
    indices = checked_definition(name, cut, Cut, whole_inputs, outputs)
    if not callable(cycles):
        raise BadInput(f"{name}: cycles must be a function, such as lambda call: 2 * call.elements")

    def register(function: Function) -> Function:
        registry[full_name(name)] = FormulaOperator(full_name(name), cut, indices, function, outputs, cycles)
        return function

    return register


def checked_definition(
    name: str, cut: str, cut_type: object, whole_inputs: Iterable[int], outputs: OutputsFunction | None
) -> tuple[int, ...]:
    """Gives the whole inputs."""
    if not isinstance(name, str) or not NAME.fullmatch(full_name(name)):
        raise BadInput(f"an operator is named as in 'com.example.SoftClip', not {name!r}")
    if outputs is not None and not callable(outputs):
        raise BadInput(f"{name}: outputs must be a function, such as lambda call: (np.int32, (1, 10))")
    if cut not in (cuts := get_args(cut_type)):
        raise BadInput(f"{name}: cut must be {', '.join(map(repr, cuts[:-1]))} or {cuts[-1]!r}, not {cut!r}")
    whole = tuple(whole_inputs) if isinstance(whole_inputs, Iterable) else (None,)
    indices = tuple(index for index in whole if type(index) is int and 0 < index < 2**31)
    if indices != whole:
        raise BadInput(f"{name}: whole_inputs lists inputs after the first, as in [1], not {whole_inputs!r}")
    return indices


def remove_operator(name: str) -> None:
    """Forgets an operator that was defined or loaded."""
    if registry.pop(full_name(name), None) is None:
        raise BadInput(f"there is no custom operator {name}")


def load_operators(file: File) -> list[str]:
    """Adds the operators of a `.py` file or a plug-in, in place of any of their names. Returns the names."""
    path = os.fspath(file)
    if path.endswith(".py"):
        try:
            return run_operator_file(path)
        except BadInput as error:
            raise BadInput(f"{path}: {error}") from error.__cause__
    with open_workspace() as workspace:
        entries = workspace.report(["operators", path_argument(path)])["operators"]
    for entry in entries:
        whole = tuple(entry["whole_inputs"])
        registry[entry["name"]] = PluginOperator(entry["name"], entry["cut"], whole, Path(path).absolute())
    return [entry["name"] for entry in entries]


def run_operator_file(path: str) -> list[str]:
    """As a module, which can import its neighbours. If it fails, none of its operators stays."""
    file = Path(path).absolute()
    try:
        source = file.read_bytes()
    except OSError as error:
        raise BadInput(error.strerror) from None
    module = types.ModuleType(f"vpu_sim_operators_{next(file_numbers)}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    before = dict(registry)
    try:
        guarded("it", lambda: exec(compile(source, file, "exec"), vars(module)))
    except BaseException:
        registry.clear()
        registry.update(before)
        raise
    names = [name for name, known in registry.items() if known is not before.get(name)]
    if not names:
        raise BadInput("it defines no operator; mark a function with @vpu_sim.operator or @dsl.kernel")
    return names


def name_of(node: "onnx.NodeProto") -> str:
    return f"{node.domain or 'ai.onnx'}.{node.op_type}"


def is_custom(node: "onnx.NodeProto") -> bool:
    return name_of(node) in registry


def custom_output_types(
    node: "onnx.NodeProto", inputs: Sequence[tuple[np.dtype[Any], tuple[int, ...]]]
) -> list[tuple[np.dtype[Any], tuple[int, ...]]] | None:
    """The type and shape of each output. None if no operator is registered for the node."""
    known = registry.get(name_of(node))
    if known is None:
        return None
    try:
        if not inputs or not node.output:
            raise BadInput("a custom operator needs an input and an output")
        given = [TensorType(np.dtype(dtype), tuple(shape)) for dtype, shape in inputs]
        usual = [TensorType(given[0].dtype, default_shape(known, given))] * len(node.output)
        attributes = {attribute.name: attribute_to_json(attribute) for attribute in node.attribute}
        if isinstance(known, PluginOperator):
            return list(ask_plugin(known, given, usual, attributes))
        values = {key: attribute_value(attribute) for key, attribute in attributes.items()}
        results = known.infer_outputs(OperatorCall(given, usual, values))
        types_to_json(results)  # refuses a type that the NPU lacks
        return list(results)
    except BadInput as error:
        raise BadInput(f"node '{node.name or node.op_type}' ({known.name}): {error}") from error.__cause__


def default_shape(known: Operator, inputs: Sequence[TensorType]) -> tuple[int, ...]:
    """As sim/compiler/graph/custom_nodes.cpp has it."""
    if known.cut in ("none", "cores"):
        return inputs[0].shape
    shapes = [tensor.shape for index, tensor in enumerate(inputs) if index not in known.whole_inputs]
    try:
        if known.cut == "elements":
            return np.broadcast_shapes(*shapes)
        return np.broadcast_shapes(*(shape[:-1] for shape in shapes)) + shapes[0][-1:]
    except ValueError:
        raise BadInput(
            f"its inputs of {shapes} cannot be broadcast; a table belongs in whole_inputs"
        ) from None


def attribute_to_json(attribute: "onnx.AttributeProto") -> Json:
    kind = attribute.AttributeType.Name(attribute.type).lower()
    contents = {
        "int": np.int64(attribute.i).tobytes(),
        "float": np.float32(attribute.f).tobytes(),
        "string": attribute.s,
        "ints": np.array(attribute.ints, np.int64).tobytes(),
        "floats": np.array(attribute.floats, np.float32).tobytes(),
    }
    if kind not in contents:
        raise BadInput(f"its attribute '{attribute.name}' must be a number, a list of numbers or a string")
    return {"kind": kind, "bytes": list(contents[kind])}


def ask_plugin(
    known: PluginOperator, inputs: list[TensorType], usual: list[TensorType], attributes: Json
) -> list[TensorType]:
    call = {"inputs": types_to_json(inputs), "outputs": types_to_json(usual), "attributes": attributes}
    with open_workspace() as workspace:
        question = workspace.scratch / "node.json"
        question.write_text(json.dumps({"operator": known.name, "call": call}))
        answer = workspace.report(["operators", str(known.file), "--infer", str(question)])["outputs"]
    # A type that the plug-in left alone stays what it was, though the program knows a bool only as a byte.
    return [
        TensorType(default.dtype if told["type"] == asked["type"] else inferred.dtype, inferred.shape)
        for default, asked, told, inferred in zip(
            usual, types_to_json(usual), answer, types_from_json(answer), strict=True
        )
    ]
