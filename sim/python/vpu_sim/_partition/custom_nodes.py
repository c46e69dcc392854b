"""The nodes of a user's own operators. They are never folded or opened up, and only the NPU runs them."""

import onnx
from onnx import helper

from .._errors import BadInput
from .._onnx_nodes import subgraphs
from .._operators import custom_output_types, is_custom
from .graph import Graph, Node, operator_name


def off_the_npu(node: Node, reason: str) -> BadInput:
    return BadInput(
        f"node '{node.name}' ({node.op}) is a custom operator, which only the NPU runs, but {reason}"
    )


def custom_result_types(graph: Graph, node: Node) -> dict[str, onnx.TypeProto]:
    operands = []
    for tensor in filter(None, node.proto.input):
        shape, element_type = graph.shape(tensor), graph.element_type(tensor)
        if shape is None or not element_type:
            raise off_the_npu(node, f"the type or shape of its input '{tensor}' is known only at run time")
        operands.append((helper.tensor_dtype_to_np_dtype(element_type), shape))
    results = custom_output_types(node.proto, operands) or []
    if any(dtype == "float64" for dtype, _ in results):
        raise off_the_npu(node, "its result is double, and the NPU has no such type")
    return {
        tensor: helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(dtype), shape)
        for tensor, (dtype, shape) in zip(node.proto.output, results, strict=True)
        if tensor
    }


def require_none_inside(node: onnx.NodeProto) -> None:
    """The bodies of loops and branches run on the CPU."""
    for inner in (inner for graph in subgraphs(node) for inner in graph.node):
        if is_custom(inner):
            raise BadInput(
                f"node '{node.name}' ({operator_name(node)}) runs on the CPU, so it cannot hold the custom "
                f"operator {operator_name(inner)}"
            )
        require_none_inside(inner)
