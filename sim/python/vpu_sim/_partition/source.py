"""Opens a model, names its nodes and fixes the shapes of its inputs."""

import contextlib
import os
from collections.abc import Mapping, Sequence

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import helper, version_converter

from .._errors import BadInput
from .._onnx_nodes import require_bounded_calls
from .graph import operator_name, static_shape

Shapes = Mapping[str, Sequence[int]]

OLDEST_COMPILED_OPSET = 9


def standard_opset(model: onnx.ModelProto) -> int:
    return max((used.version for used in model.opset_import if used.domain in ("", "ai.onnx")), default=0)


def open_model(source: str | os.PathLike[str] | bytes | bytearray | onnx.ModelProto) -> onnx.ModelProto:
    """A copy of the model, with its external weights read in."""
    try:
        if isinstance(source, onnx.ModelProto):
            model = onnx.ModelProto()
            model.CopyFrom(source)
        elif isinstance(source, bytes | bytearray):
            model = onnx.load_model_from_string(bytes(source))
        else:
            model = onnx.load(source, format="protobuf")
    except DecodeError as error:
        raise BadInput("it is not an ONNX model, or it is damaged") from error
    except OSError as error:
        raise BadInput(error.strerror or str(error)) from error
    except (onnx.checker.ValidationError, ValueError) as error:
        raise BadInput(f"its external weights cannot be read: {error}") from error

    if not model.graph.output or not model.opset_import:
        raise BadInput("it is not an ONNX model, or it is damaged: it has no outputs or no opset")
    if any(weights.data_location == onnx.TensorProto.EXTERNAL for weights in model.graph.initializer):
        raise BadInput("its weights are in other files, so give its path")
    require_bounded_calls(model)
    name_nodes(model)
    if 0 < standard_opset(model) < OLDEST_COMPILED_OPSET:
        # If that fails, the compiler refuses the opset, and ONNX Runtime may still take it.
        with contextlib.suppress(RuntimeError, version_converter.ConvertError):
            model = version_converter.convert_version(model, OLDEST_COMPILED_OPSET)
            name_nodes(model)
    # Weights need not be listed as inputs from version 4 on.
    model.ir_version = max(model.ir_version, 4)
    return model


def name_nodes(model: onnx.ModelProto) -> None:
    """A node without a name, or with that of an earlier one, gets one that ends in its number."""
    stated = {node.name for node in model.graph.node}
    taken = {""}
    for number, node in enumerate(model.graph.node):
        if node.name in taken:
            node.name = f"{node.name or operator_name(node)}_{number}"
            while node.name in taken or node.name in stated:
                node.name += f"_{number}"
        taken.add(node.name)


def sizes_text(kind: onnx.TypeProto) -> str:
    sizes = [str(dim.dim_value) if dim.dim_value > 0 else "?" for dim in kind.tensor_type.shape.dim]
    return "x".join(sizes) or ("a scalar" if kind.tensor_type.HasField("shape") else "?x?")


def input_types(model: onnx.ModelProto, shapes: Shapes) -> dict[str, onnx.TypeProto]:
    weights = {constant.name for constant in model.graph.initializer}  # older models list them as inputs
    types = {value.name: value.type for value in model.graph.input if value.name not in weights}
    if len(types) == 1 and list(shapes) == [""]:
        shapes = dict.fromkeys(types, shapes[""])
    for name, sizes in shapes.items():
        if name not in types:
            raise BadInput(f"a shape is given for '{name}', but the inputs are {', '.join(types)}")
        if np.ndim(sizes) != 1 or not all(isinstance(size, int | np.integer) for size in sizes):
            raise BadInput(f"the shape for '{name}' must be a list of integers, not {sizes!r}")
        tensor = types[name].tensor_type
        fits = len(sizes) == len(tensor.shape.dim) and all(
            dim.dim_value <= 0 or dim.dim_value == size
            for dim, size in zip(tensor.shape.dim, sizes, strict=True)
        )
        if min(sizes, default=1) < 1 or (tensor.HasField("shape") and not fits):
            given = "x".join(map(str, sizes))
            raise BadInput(f"input '{name}' is {sizes_text(types[name])}, so it cannot be made {given}")
        types[name] = helper.make_tensor_type_proto(tensor.elem_type, [int(size) for size in sizes])

    dynamic = [
        name for name, kind in types.items() if kind.HasField("tensor_type") and static_shape(kind) is None
    ]
    if dynamic:
        listed = ", ".join(f"'{name}' is {sizes_text(types[name])}" for name in dynamic)
        raise BadInput(
            f"it has a dynamic shape ({listed}); fix it with --shape NAME=SIZES, "
            "or with shapes={NAME: SIZES} in Python"
        )
    return types
