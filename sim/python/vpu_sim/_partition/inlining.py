"""Opens up function calls and the taken branch of an `If`, so that their nodes can be placed one by one."""

from collections.abc import Mapping

import onnx
from onnx import helper, inliner

from .._onnx_nodes import subgraphs
from .graph import Node, tensors_defined


def function_body(model: onnx.ModelProto, call: Node) -> onnx.GraphProto | None:
    """None unless the node calls one of the model's functions."""
    node = call.proto
    if not any((own.domain, own.name) == (node.domain, node.op_type) for own in model.functions):
        return None
    alone = onnx.ModelProto(
        ir_version=model.ir_version, opset_import=model.opset_import, functions=model.functions
    )
    alone.graph.node.append(node)
    alone.graph.output.extend(onnx.ValueInfoProto(name=name) for name in call.outputs)
    inlined = inliner.inline_local_functions(alone)
    if any((inner.domain, inner.op_type) == (node.domain, node.op_type) for inner in inlined.graph.node):
        return None  # it is written in another opset
    known = {used.domain for used in model.opset_import}
    model.opset_import.extend(used for used in inlined.opset_import if used.domain not in known)
    return inlined.graph


def rename(node: onnx.NodeProto, names: Mapping[str, str]) -> None:
    node.input[:] = [names.get(name, name) for name in node.input]
    node.output[:] = [names.get(name, name) for name in node.output]
    for graph in subgraphs(node):
        for inner in graph.node:
            rename(inner, names)
        for value in [*graph.input, *graph.output, *graph.value_info]:
            value.name = names.get(value.name, value.name)
        for constant in graph.initializer:
            constant.name = names.get(constant.name, constant.name)


def inlined_nodes(outer: Node, body: onnx.GraphProto) -> list[Node]:
    """The nodes that stand for `outer`. They and their tensors are named after it."""
    names = {name: f"{outer.name}/{name}:inner" for name in tensors_defined(body)}
    nodes = [helper.make_node("Constant", [], [held.name], value=held) for held in body.initializer]
    nodes += [onnx.NodeProto.FromString(node.SerializeToString()) for node in body.node]
    for node in nodes:
        rename(node, names)
    for result, output in zip(body.output, outer.outputs, strict=False):
        nodes.append(helper.make_node("Identity", [names.get(result.name, result.name)], [output]))
    for number, node in enumerate(nodes):
        node.name = f"{outer.name}/{node.op_type}_{number}"
    return [Node(node, outer.origin) for node in nodes]
