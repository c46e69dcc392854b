"""Refuses what a small file could fill the memory with, or keep the CPU busy with for hours."""

import math

from onnx import TensorProto

from .._errors import OverLimit
from .._onnx_runtime import TENSOR_BYTES
from .graph import Graph, Node, attribute
from .work import macs

NODE_MACS = 1 << 42
WINDOW_STEPS = 1 << 34


def require_bounded_tensor(graph: Graph, tensor: str, owner: str) -> None:
    if (
        graph.element_type(tensor) in TensorProto.DataType.values()[1:]
        and graph.size_bytes(tensor) > TENSOR_BYTES
    ):
        sizes = "x".join(map(str, graph.shape(tensor) or ()))
        raise OverLimit(
            f"{owner} '{tensor}' is {sizes}, more than {TENSOR_BYTES >> 30} GiB, the limit for a tensor"
        )


def require_bounded_node(graph: Graph, node: Node) -> None:
    named = f"node '{node.name}' ({node.op})"
    for tensor in node.outputs:
        require_bounded_tensor(graph, tensor, f"{named}: its result")
    if (macs(graph, node) or 0) > NODE_MACS:
        raise OverLimit(f"{named} has more than 2^{NODE_MACS.bit_length() - 1} MACs, the limit for a node")
    if node.op.endswith("Pool") or node.op == "LRN":
        window = math.prod(attribute(node.proto, "kernel_shape").ints) * max(
            attribute(node.proto, "size").i, 1
        )
        if window * max([1, *map(graph.elements, node.outputs)]) > WINDOW_STEPS:
            raise OverLimit(
                f"{named}: its windows cover more than 2^{WINDOW_STEPS.bit_length() - 1} elements in all, "
                "the limit for a node"
            )
