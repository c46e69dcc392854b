"""Orders the nodes into phases that alternate between the devices, so that no part waits for itself."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from .graph import Graph, Node


@dataclass
class Phase:
    on_npu: bool
    nodes: list[Node]


def islands(graph: Graph, nodes: Sequence[Node]) -> list[list[Node]]:
    """The groups of these nodes that share no tensor with one another."""
    users: dict[str, list[Node]] = {}
    for node in nodes:
        for tensor in graph.computed_inputs(node) + node.outputs:
            users.setdefault(tensor, []).append(node)
    first_of: dict[Node, Node] = {}
    groups: dict[Node, list[Node]] = {}
    for node in nodes:
        reached = [] if node in first_of else [node]
        while reached:
            first_of[member := reached.pop()] = node
            for tensor in member.inputs + member.outputs:
                reached += [user for user in users.pop(tensor, []) if user not in first_of]
        groups.setdefault(first_of[node], []).append(node)
    return list(groups.values())


def earliest_phases(graph: Graph, on_cpu: Container[Node], first: int) -> dict[Node, int]:
    """The NPU has the even phases. Running each node as early as it can gives the fewest of them."""
    phase_of: dict[Node, int] = {}
    ready_in: dict[str, int] = {}
    for node in graph.nodes:
        phase = max((ready_in.get(tensor, first) for tensor in node.inputs), default=first)
        phase_of[node] = phase + (phase % 2 != (node in on_cpu))
        ready_in |= dict.fromkeys(node.outputs, phase_of[node])
    return phase_of


def postpone(graph: Graph, phase_of: dict[Node, int]) -> None:
    """What only a later NPU phase reads joins that phase, where this saves a copy or keeps one in bytes."""
    readers: dict[str, list[Node]] = {}
    for node in graph.nodes:
        for tensor in node.inputs:
            readers.setdefault(tensor, []).append(node)

    def join_first_reader(nodes: list[Node]) -> None:
        inside = set(nodes)
        outside = [r for node in nodes for t in node.outputs for r in readers.get(t, []) if r not in inside]
        if (phase := min((phase_of[reader] for reader in outside), default=1)) % 2 == 0:
            phase_of.update(dict.fromkeys(nodes, phase))

    for phase in sorted({phase for phase in phase_of.values() if phase % 2 == 0}, reverse=True):
        for island in islands(graph, [node for node in graph.nodes if phase_of[node] == phase]):
            join_first_reader(island)
    for node in graph.nodes:
        if node.op == "DequantizeLinear" and phase_of[node] % 2 == 0:
            join_first_reader([node])


def order_in_phases(graph: Graph, on_cpu: Container[Node]) -> list[Phase]:
    def starting_with(first: int) -> list[Phase]:
        phase_of = earliest_phases(graph, on_cpu, first)
        postpone(graph, phase_of)
        phases: list[Phase] = []
        for node in sorted(graph.nodes, key=phase_of.__getitem__):
            if not phases or phases[-1].on_npu == (node in on_cpu):
                phases.append(Phase(node not in on_cpu, []))
            phases[-1].nodes.append(node)
        return phases

    return min(map(starting_with, (0, 1)), key=lambda phases: (sum(p.on_npu for p in phases), len(phases)))
