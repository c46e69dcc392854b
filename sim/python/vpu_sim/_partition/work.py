"""How much arithmetic a node holds."""

import math

from .._onnx_nodes import subgraphs
from .graph import Graph, Node, Shape, attribute

# Each operator's second factor, by its place among the inputs.
CONVOLUTIONS = {"Conv": 1, "ConvInteger": 1, "DeformConv": 1, "FusedConv": 1, "QLinearConv": 3}
PRODUCTS = {
    "DynamicQuantizeMatMul",
    "FusedGemm",
    "FusedMatMul",
    "Gemm",
    "MatMul",
    "MatMulInteger",
    "MatMulIntegerToFloat",
    "MatMulNBits",
    "QGemm",
    "QLinearMatMul",
}
RECURRENT = {"GRU", "LSTM", "RNN"}
MOVEMENTS = {
    "Concat",
    "Dropout",
    "Expand",
    "Flatten",
    "Gather",
    "GatherElements",
    "Identity",
    "Reshape",
    "Slice",
    "Split",
    "Squeeze",
    "Unsqueeze",
}


class UnknownShape(Exception):
    pass


def macs(graph: Graph, node: Node) -> int | None:
    """The multiply-accumulates of convolutions and matrix products. None if some are not known."""
    try:
        return count_macs(graph, node)
    except (UnknownShape, IndexError):
        return None


def count_macs(graph: Graph, node: Node) -> int | None:
    def shape(tensor: str) -> Shape:
        if (known := graph.shape(tensor)) is None:
            raise UnknownShape
        return known

    op, inputs = node.proto.op_type, node.proto.input
    if op in CONVOLUTIONS:
        return math.prod(shape(node.outputs[0])) * math.prod(shape(inputs[CONVOLUTIONS[op]])[1:])
    if op == "ConvTranspose":
        return math.prod(shape(inputs[0])) * math.prod(shape(inputs[1])[1:])
    if op in PRODUCTS:
        return (
            math.prod(shape(node.outputs[0]))
            * shape(inputs[0])[-2 if attribute(node.proto, "transA").i else -1]
        )
    if op in RECURRENT:
        return math.prod(shape(inputs[0])[:2]) * (math.prod(shape(inputs[1])) + math.prod(shape(inputs[2])))
    if op == "Einsum" and len(inputs) > 1:
        return einsum_macs(attribute(node.proto, "equation").s.decode(), [shape(tensor) for tensor in inputs])
    if node.op == "Attention":
        keys = shape(inputs[1])[-2] + (shape(inputs[4])[-2] if len(inputs) > 4 and inputs[4] else 0)
        return (math.prod(shape(inputs[0])) + math.prod(shape(node.outputs[0]))) * keys
    return None if may_multiply(node) else 0


def may_multiply(node: Node) -> bool:
    op = node.proto.op_type
    if any(word in op for word in ("Attention", "Conv", "Einsum", "Gemm", "MatMul", "MoE", *RECURRENT)):
        return op != "Einsum" or len(node.proto.input) > 1
    return any(may_multiply(Node(inner, "")) for graph in subgraphs(node.proto) for inner in graph.node)


def einsum_macs(equation: str, shapes: list[Shape]) -> int:
    sizes: dict[str | int, int] = {}
    for term, shape in zip(equation.replace(" ", "").split("->")[0].split(","), shapes, strict=False):
        before, _, after = term.partition("...")
        axes = [*before, *range(len(shape) - len(before) - len(after), 0, -1), *after]
        for axis, size in zip(axes, shape, strict=False):
            sizes[axis] = max(size, sizes.get(axis, 1))
    return math.prod(sizes.values())


def operations(graph: Graph, node: Node) -> int:
    """Two for each MAC; otherwise one for each element, unless it is only moved."""
    if node.op in MOVEMENTS:
        return 0
    return 2 * (macs(graph, node) or 0) or max(map(graph.elements, node.inputs + node.outputs))
