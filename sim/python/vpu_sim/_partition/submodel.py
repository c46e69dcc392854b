"""Makes an ONNX model of some of a graph's nodes."""

from collections.abc import Callable, Sequence

import onnx
from onnx import helper

from .graph import Graph, Node


def declaration(graph: Graph, tensor: str) -> onnx.ValueInfoProto:
    """Sizes that differ from run to run are left out, with their names, which may tie two of them."""
    declared = helper.make_value_info(tensor, graph.types[tensor])
    if graph.element_type(tensor) and graph.shape(tensor) is None:
        declared.type.tensor_type.ClearField("shape")
    return declared


def submodel(
    graph: Graph,
    nodes: Sequence[Node],
    inputs: Sequence[str],
    outputs: Sequence[onnx.ValueInfoProto],
    stored: Callable[[onnx.TensorProto], onnx.TensorProto] = lambda constant: constant,
) -> onnx.ModelProto:
    """It holds the constants that it needs, each as `stored` gives it."""
    read = dict.fromkeys(
        [*(tensor for node in nodes for tensor in node.inputs), *(out.name for out in outputs)]
    )
    dequantisers = [graph.weights[tensor] for tensor in read if tensor in graph.weights]
    read |= dict.fromkeys(tensor for node in dequantisers for tensor in node.inputs)

    source = graph.model
    model = onnx.ModelProto(
        ir_version=source.ir_version, opset_import=source.opset_import, functions=source.functions
    )
    model.graph.name = "part"
    model.graph.node.extend(node.proto for node in [*dequantisers, *nodes])
    model.graph.input.extend(declaration(graph, tensor) for tensor in inputs)
    model.graph.output.extend(outputs)
    for tensor in read:
        if tensor in graph.constants:
            model.graph.initializer.add().CopyFrom(stored(graph.constants[tensor]))
    return model
