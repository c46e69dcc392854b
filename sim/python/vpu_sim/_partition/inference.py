"""The types and shapes of a node's results, and their values where its operands are constants."""

import math
import re
import time
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper, shape_inference

from .._errors import BadInput, OverLimit
from .._onnx_nodes import first_loop, subgraphs
from .._onnx_runtime import open_session, run_loops, runtime_errors
from .graph import Graph, Node, attribute, static_shape
from .submodel import submodel

# Shapes depend only on constants that are this short: sizes, axes, pads.
SHORT_CONSTANT_ELEMENTS = 1024
LARGEST_TRIAL_ELEMENTS = 1 << 26


def result_types(graph: Graph, node: Node) -> dict[str, onnx.TypeProto]:
    """Asks ONNX, then ONNX Runtime, which also knows its own operators. An unknown type is empty."""
    types = {tensor: onnx.TypeProto() for tensor in node.outputs} | types_by_onnx(graph, node)
    has_static_operands = all(graph.shape(tensor) is not None for tensor in node.inputs)
    unsure = [
        tensor
        for tensor, kind in types.items()
        if kind.WhichOneof("value") is None
        or (kind.HasField("tensor_type") and has_static_operands and static_shape(kind) is None)
    ]
    if unsure:
        found = types_by_runtime(graph, node)
        for tensor in unsure:
            if tensor in found and (
                static_shape(found[tensor]) is not None or not types[tensor].ListFields()
            ):
                types[tensor] = found[tensor]
    return types


def rounds_sizes(node: Node) -> bool:
    """ONNX Runtime's kernels round these otherwise than ONNX's rules do."""
    return node.op in ("Resize", "Upsample") or attribute(node.proto, "ceil_mode").i != 0


def types_by_trial(graph: Graph, node: Node) -> dict[str, onnx.TypeProto]:
    """Runs a node that rounds sizes on zeros, if only its first operand is computed."""
    operands = graph.computed_inputs(node)
    if not rounds_sizes(node) or not operands or operands != node.inputs[:1]:
        return {}
    shapes = [graph.shape(tensor) for tensor in operands + node.outputs]
    if any(shape is None or math.prod(shape) > LARGEST_TRIAL_ELEMENTS for shape in shapes):
        return {}
    dtype = helper.tensor_dtype_to_np_dtype(graph.element_type(operands[0]))
    try:
        session = open_session(alone(graph, node).SerializeToString(), brief=True)
        with runtime_errors():
            values = session.run(None, {operands[0]: np.zeros(shapes[0] or (), dtype)})
    except BadInput:
        return {}
    return {
        tensor: helper.make_tensor_type_proto(graph.element_type(tensor), value.shape)
        for tensor, value in zip(node.outputs, values, strict=True)
    }


def types_by_onnx(graph: Graph, node: Node) -> dict[str, onnx.TypeProto]:
    domain = node.proto.domain.replace("ai.onnx", "") if node.op == node.proto.op_type else node.proto.domain
    spellings = (domain, domain or "ai.onnx")
    version = max((used.version for used in graph.model.opset_import if used.domain in spellings), default=0)
    short = {
        tensor: graph.constants[tensor]
        for tensor in node.inputs
        if tensor in graph.constants and graph.elements(tensor) <= SHORT_CONSTANT_ELEMENTS
    }
    try:
        return shape_inference.infer_node_outputs(
            onnx.defs.get_schema(node.proto.op_type, version, domain),
            node.proto,
            {tensor: graph.types[tensor] for tensor in node.inputs},
            short,
            opset_imports=list(graph.model.opset_import),
        )
    except (onnx.defs.SchemaError, shape_inference.InferenceError, onnx.checker.ValidationError, ValueError):
        return {}  # ONNX Runtime judges the node, here and when its part is checked


def alone(graph: Graph, node: Node) -> onnx.ModelProto:
    outputs = [onnx.ValueInfoProto(name=tensor) for tensor in node.outputs]
    return submodel(graph, [node], graph.computed_inputs(node), outputs)


def types_by_runtime(graph: Graph, node: Node) -> dict[str, onnx.TypeProto]:
    try:
        outputs = open_session(alone(graph, node).SerializeToString(), brief=True).get_outputs()
    except BadInput:
        return {}
    types = {}
    for output in outputs:
        if element := re.fullmatch(r"tensor\((\w+)\)", output.type or ""):
            # No axes may also mean an unknown rank.
            sizes = [size if isinstance(size, int) else None for size in output.shape] or None
            element_type = onnx.TensorProto.DataType.Value(element[1].upper())
            types[output.name] = helper.make_tensor_type_proto(element_type, sizes)
    return types


class Evaluator:
    """Computes nodes whose operands are all fixed. Exporters repeat the same arithmetic on shapes a lot."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._known: dict[tuple[object, ...], list[onnx.TensorProto] | None] = {}
        self._looped_s = 0.0

    def results(self, node: Node) -> list[onnx.TensorProto] | None:
        """None if they cannot be computed, or are no tensors."""
        graph = self._graph
        is_short = all(
            tensor in graph.constants and graph.elements(tensor) <= SHORT_CONSTANT_ELEMENTS
            for tensor in node.inputs
        )
        if not is_short or any(subgraphs(node.proto)):
            return self._compute(node)
        operands = [name and nameless(graph.constants[name]) for name in node.proto.input]
        attributes = [held.SerializeToString() for held in node.proto.attribute]
        key = (node.op, *map(bool, node.proto.output), *operands, None, *attributes)
        if key not in self._known:
            self._known[key] = self._compute(node)
        return self._known[key]

    def _compute(self, node: Node) -> list[onnx.TensorProto] | None:
        try:
            values = self._run(alone(self._graph, node))
        except OverLimit:
            raise
        except BadInput:
            return None
        if not all(isinstance(value, np.ndarray) for value in values):
            return None
        results = [numpy_helper.from_array(value) for value in values]
        # Types that NumPy lacks can come back as their bytes.
        is_faithful = all(
            self._graph.element_type(tensor) in (0, result.data_type)
            for tensor, result in zip(node.outputs, results, strict=True)
        )
        return results if is_faithful else None

    def _run(self, model: onnx.ModelProto) -> Any:
        session = open_session(model.SerializeToString(), brief=True)
        with runtime_errors():
            if not (loop := first_loop(model)):
                return run_loops(lambda options: session.run(None, {}, options), "folding a constant")
            start = time.monotonic()
            values = run_loops(lambda options: session.run(None, {}, options), loop, self._looped_s)
            self._looped_s += time.monotonic() - start
            return values


def nameless(constant: onnx.TensorProto) -> bytes:
    copy = onnx.TensorProto()
    copy.CopyFrom(constant)
    copy.ClearField("name")
    return copy.SerializeToString()
