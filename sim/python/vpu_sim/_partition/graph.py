"""A model as the partitioner sees it: a flat list of nodes, with all that is known of each tensor."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import onnx
from onnx import helper

from .._onnx_nodes import subgraphs

Shape = tuple[int, ...]


@dataclass(eq=False)
class Node:
    proto: onnx.NodeProto
    origin: str  # the model's own node: this one, or the function call or `If` that held it
    inputs: list[str] = field(init=False)  # with what its subgraphs read from outside
    outputs: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.inputs = list(dict.fromkeys(tensors_read(self.proto)))
        self.outputs = [name for name in self.proto.output if name]

    @property
    def name(self) -> str:
        return self.proto.name

    @property
    def op(self) -> str:
        return operator_name(self.proto)


@dataclass
class Graph:
    model: onnx.ModelProto
    inputs: list[str]
    outputs: list[str]
    types: dict[str, onnx.TypeProto] = field(default_factory=dict)
    constants: dict[str, onnx.TensorProto] = field(default_factory=dict)
    # The dequantisers of constants, by their result. Each part gets its own, so that weights stay integers.
    weights: dict[str, Node] = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)  # those that run, in an order in which they can
    all_nodes: list[Node] = field(default_factory=list)  # also those that are folded or unused
    notices: list[str] = field(default_factory=list)

    def is_fixed(self, tensor: str) -> bool:
        return tensor in self.constants or tensor in self.weights

    def computed_inputs(self, node: Node) -> list[str]:
        return [tensor for tensor in node.inputs if not self.is_fixed(tensor)]

    def element_type(self, tensor: str) -> int:
        """0 for a sequence, a map or an unknown type."""
        return self.types[tensor].tensor_type.elem_type

    def shape(self, tensor: str) -> Shape | None:
        """None unless it is the same in every run."""
        return static_shape(self.types[tensor])

    def elements(self, tensor: str) -> int:
        shape = self.shape(tensor)
        return 0 if shape is None else math.prod(shape)

    def size_bytes(self, tensor: str) -> int:
        return self.elements(tensor) * helper.tensor_dtype_to_np_dtype(self.element_type(tensor)).itemsize

    def boundary(self, nodes: Iterable[Node]) -> tuple[list[str], list[str]]:
        """What these nodes need from the rest of the model, and what the rest needs from them."""
        inside = dict.fromkeys(nodes)
        made = dict.fromkeys(tensor for node in inside for tensor in node.outputs)
        read = dict.fromkeys(tensor for node in inside for tensor in self.computed_inputs(node))
        wanted = {tensor for node in self.nodes if node not in inside for tensor in node.inputs}
        wanted.update(self.outputs)
        return [tensor for tensor in read if tensor not in made], [t for t in made if t in wanted]


def operator_name(node: onnx.NodeProto) -> str:
    return node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"


def static_shape(kind: onnx.TypeProto) -> Shape | None:
    tensor = kind.tensor_type
    is_sized = all(dim.HasField("dim_value") and dim.dim_value >= 0 for dim in tensor.shape.dim)
    return tuple(dim.dim_value for dim in tensor.shape.dim) if tensor.HasField("shape") and is_sized else None


def attribute(node: onnx.NodeProto, name: str) -> onnx.AttributeProto:
    """An empty one, whose numbers are 0, if the node has none."""
    return next((found for found in node.attribute if found.name == name), onnx.AttributeProto())


def tensors_defined(graph: onnx.GraphProto) -> set[str]:
    given = [value.name for value in graph.input] + [value.name for value in graph.initializer]
    return {*given, *(name for node in graph.node for name in node.output if name)}


def tensors_read(node: onnx.NodeProto) -> Iterator[str]:
    yield from (name for name in node.input if name)
    for graph in subgraphs(node):
        read = [name for inner in graph.node for name in tensors_read(inner)]
        own = tensors_defined(graph)
        yield from (name for name in read + [output.name for output in graph.output] if name not in own)
