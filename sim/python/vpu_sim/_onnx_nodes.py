"""The nodes within a model's nodes: those of subgraphs and of the functions that they call."""

import math
from collections.abc import Iterable, Iterator

import onnx

from ._errors import OverLimit

LOOPS = {"Loop", "RoiAlign", "Scan", "SequenceMap"}
WIDE_WINDOW = 1 << 12

CALL_DEPTH = 64
CALLED_NODES = 1 << 16
CALLED_BYTES = 1 << 28  # beyond those that the functions hold


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for held in node.attribute:
        if held.HasField("g"):
            yield held.g
        yield from held.graphs


def with_inner_nodes(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for graph in subgraphs(node):
            yield from with_inner_nodes(graph.node)


def may_never_end(node: onnx.NodeProto) -> bool:
    """Its time does not follow from the size of its tensors."""
    windows = [math.prod(held.ints) for held in node.attribute if held.name == "kernel_shape"]
    return node.op_type in LOOPS or max(windows, default=0) > WIDE_WINDOW


def first_loop(model: onnx.ModelProto) -> str:
    """As a refusal names it. Empty if there is none."""
    nodes = with_inner_nodes([*model.graph.node, *(node for own in model.functions for node in own.node)])
    return next((f"node '{n.name or n.op_type}' ({n.op_type})" for n in nodes if may_never_end(n)), "")


def require_bounded_calls(model: onnx.ModelProto) -> None:
    """Counts what opening every call would make, and opens none."""
    functions = {(own.domain, own.name, own.overload): own for own in model.functions}
    most_bytes = CALLED_BYTES + sum(own.ByteSize() for own in model.functions)
    known: dict[tuple[str, str, str], tuple[int, int, int]] = {}

    def opened(nodes: Iterable[onnx.NodeProto], depth: int) -> tuple[int, int, int]:
        """The nodes and bytes that their calls make, and how deep those go."""
        count = size = levels = 0
        for node in with_inner_nodes(nodes):
            if (own := functions.get(key := (node.domain, node.op_type, node.overload))) is None:
                continue
            if key not in known and depth < CALL_DEPTH:
                inner = opened(own.node, depth + 1)
                own_count = sum(1 for _ in with_inner_nodes(own.node))
                known[key] = (inner[0] + own_count, inner[1] + own.ByteSize(), inner[2] + 1)
            if key not in known or depth + known[key][2] > CALL_DEPTH:
                raise OverLimit(
                    f"its function '{own.name}' calls itself, or exceeds {CALL_DEPTH} nested calls"
                )
            # Each of the function's nodes may take a copy of a graph that it is given.
            copies = sum(1 for _ in with_inner_nodes([node]))
            count, size = count + copies * known[key][0], size + copies * known[key][1]
            levels = max(levels, known[key][2])
            if count > CALLED_NODES or size > most_bytes:
                raise OverLimit(
                    f"with '{own.name}', its functions open into more than {CALLED_NODES} nodes or "
                    f"{CALLED_BYTES >> 20} MiB of copies, the limit"
                )
        return count, size, levels

    opened(model.graph.node, 0)
