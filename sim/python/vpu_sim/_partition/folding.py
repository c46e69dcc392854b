"""Takes a model's nodes in order, computes all that does not depend on its inputs, and keeps the rest."""

import math

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from .._errors import BadInput, OverLimit
from .._onnx_nodes import with_inner_nodes
from .._operators import is_custom
from .custom_nodes import custom_result_types, require_none_inside
from .graph import Graph, Node, attribute
from .inference import Evaluator, result_types, types_by_trial
from .inlining import function_body, inlined_nodes
from .sizes import require_bounded_node, require_bounded_tensor
from .source import Shapes, input_types

# A node may make this many elements more than it reads, so that a small file cannot fill the memory.
FREE_FOLDED_ELEMENTS = 1 << 24
# All of them together may make this much, and some more for each byte that the model holds.
FREE_FOLDED_BYTES, FOLDED_PER_BYTE = 1 << 29, 16

RANDOM_OPERATORS = {
    "Bernoulli",
    "Dropout",
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
}
WEIGHT_TYPES = {TensorProto.INT4, TensorProto.UINT4, TensorProto.INT8, TensorProto.UINT8, TensorProto.INT32}


def is_random(node: onnx.NodeProto) -> bool:
    return any(inner.op_type in RANDOM_OPERATORS for inner in with_inner_nodes([node]))


def dense(sparse: onnx.SparseTensorProto) -> TensorProto:
    values, places = numpy_helper.to_array(sparse.values), numpy_helper.to_array(sparse.indices)
    array = np.zeros(tuple(sparse.dims), values.dtype)
    array.flat[places if places.ndim == 1 else np.ravel_multi_index(tuple(places.T), array.shape)] = values
    return numpy_helper.from_array(array)


class Folder:
    def __init__(self, model: onnx.ModelProto, shapes: Shapes) -> None:
        types = input_types(model, shapes)
        self.graph = Graph(model, list(types), [output.name for output in model.graph.output], types)
        self._evaluator = Evaluator(self.graph)
        self.widened_weights = 0
        self._foldable_bytes = FREE_FOLDED_BYTES
        for tensor in self.graph.inputs:
            require_bounded_tensor(self.graph, tensor, "its input")
        for constant in model.graph.initializer:
            self._define(constant.name, constant)
            self._foldable_bytes += FOLDED_PER_BYTE * constant.ByteSize()
        for sparse in model.graph.sparse_initializer:
            self._define(sparse.values.name, self._dense(sparse))

    def add(self, node: Node) -> None:
        graph = self.graph
        for tensor in node.inputs:
            if tensor not in graph.types:
                raise BadInput(f"node '{node.name}' needs '{tensor}', which nothing before it defines")
        for tensor in node.outputs:
            if tensor in graph.types:
                raise BadInput(f"the tensor '{tensor}' is defined twice")
        if is_custom(node.proto):
            graph.types |= custom_result_types(graph, node)
            graph.all_nodes.append(node)
            graph.nodes.append(node)
            return
        if (body := self._body(node)) is not None:
            for inner in inlined_nodes(node, body):
                self.add(inner)
            return

        require_none_inside(node.proto)
        graph.all_nodes.append(node)
        if (results := self._stated_results(node)) is None:
            graph.types |= result_types(graph, node)
            require_bounded_node(graph, node)
            graph.types |= types_by_trial(graph, node)
            if self._is_integer_weight(node):
                graph.weights[node.outputs[0]] = node
                return
            results = self._evaluator.results(node) if self._can_fold(node) else self._empty_results(node)
            self._foldable_bytes -= sum(result.ByteSize() for result in results or [])
        if results is None:
            graph.nodes.append(node)
            return
        self.widened_weights += node.op == "DequantizeLinear"
        for tensor, result in zip(node.outputs, results, strict=False):
            self._define(tensor, result)

    def _define(self, name: str, constant: TensorProto) -> None:
        if constant.name != name:
            named = TensorProto()
            named.CopyFrom(constant)
            named.name, constant = name, named
        self.graph.constants[name] = constant
        self.graph.types[name] = helper.make_tensor_type_proto(constant.data_type, constant.dims)

    def _dense(self, sparse: onnx.SparseTensorProto) -> TensorProto:
        self._foldable_bytes -= math.prod(sparse.dims) * numpy_helper.to_array(sparse.values).itemsize
        if self._foldable_bytes < 0:
            raise OverLimit(f"its sparse tensor '{sparse.values.name}' passes the limit for folded constants")
        return dense(sparse)

    def _body(self, node: Node) -> onnx.GraphProto | None:
        if node.op == "If" and node.inputs and node.inputs[0] in self.graph.constants:
            is_true = numpy_helper.to_array(self.graph.constants[node.inputs[0]]).any()
            return attribute(node.proto, "then_branch" if is_true else "else_branch").g
        return function_body(self.graph.model, node)

    def _stated_results(self, node: Node) -> list[TensorProto] | None:
        """Of the nodes that need no arithmetic."""
        if node.op == "Constant" and (value := attribute(node.proto, "value")).HasField("t"):
            return [value.t]
        shape = self.graph.shape(node.inputs[0]) if node.op in ("Shape", "Size") and node.inputs else None
        if shape is None:
            return None
        end = attribute(node.proto, "end")
        sizes = np.array(shape, np.int64)[attribute(node.proto, "start").i : end.i if end.name else None]
        return [numpy_helper.from_array(sizes if node.op == "Shape" else np.array(sizes.prod()))]

    def _empty_results(self, node: Node) -> list[TensorProto] | None:
        """Exporters leave empty slices for a `Concat` to drop. Running them would cut an NPU part in two."""
        shape = self.graph.shape(node.outputs[0]) if node.op == "Slice" and node.outputs else None
        if shape is None or 0 not in shape:
            return None
        return [TensorProto(data_type=self.graph.element_type(node.outputs[0]), dims=shape)]

    def _is_integer_weight(self, node: Node) -> bool:
        return (
            node.op == "DequantizeLinear"
            and bool(node.inputs and node.outputs)
            and all(tensor in self.graph.constants for tensor in node.inputs)
            and self.graph.element_type(node.inputs[0]) in WEIGHT_TYPES
            and attribute(node.proto, "block_size").i == 0
        )

    def _can_fold(self, node: Node) -> bool:
        if self.graph.computed_inputs(node) or is_random(node.proto) or self._foldable_bytes < 0:
            return False
        made, read = (sum(map(self.graph.elements, tensors)) for tensors in (node.outputs, node.inputs))
        return made <= read + FREE_FOLDED_ELEMENTS


def fold(model: onnx.ModelProto, shapes: Shapes) -> Graph:
    folder = Folder(model, shapes)
    for proto in model.graph.node:
        folder.add(Node(proto, proto.name))
    graph = folder.graph
    for tensor in graph.outputs:
        if tensor not in graph.types:
            raise BadInput(f"nothing computes the output '{tensor}'")
    if folder.widened_weights:
        graph.notices.append(
            f"Weights quantised in blocks or to small floats ({folder.widened_weights} tensors) were "
            "dequantised while compiling, and are timed as floats."
        )

    needed, used = set(graph.outputs), []
    for node in reversed(graph.nodes):
        if needed.intersection(node.outputs):
            needed.update(node.inputs)
            used.append(node)
    graph.nodes = used[::-1]
    return graph
