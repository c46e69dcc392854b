"""Decides where each node runs, and why."""

import unicodedata
from collections.abc import Mapping
from fnmatch import fnmatchcase

from onnx import TensorProto

from .._errors import BadInput
from .._operators import is_custom
from .custom_nodes import off_the_npu
from .fidelity import Fidelity
from .graph import Graph, Node
from .npu_compiler import NpuCompiler
from .phases import Phase, islands, order_in_phases
from .source import standard_opset
from .work import operations

PORT_TYPES = {
    TensorProto.FLOAT,
    TensorProto.FLOAT16,
    TensorProto.INT64,
    TensorProto.INT32,
    TensorProto.INT8,
    TensorProto.UINT8,
    TensorProto.BOOL,
}

# Starting a copy costs about as much as moving this.
COPY_START_BYTES = 1024


def resolve_pins(graph: Graph, pins: Mapping[str, str]) -> dict[Node, str]:
    """A key is a node's name, or else a pattern for names. Later keys win."""
    devices: dict[Node, str] = {}
    for key, device in pins.items():
        if str(device).lower() not in ("npu", "cpu"):
            raise BadInput(f"'{key}' is pinned to '{device}', and the devices are npu and cpu")
        nodes = [node for node in graph.all_nodes if key in (node.origin, node.name)]
        pattern = str(key).replace("[", "[[]")  # names such as layers[0] hold brackets
        nodes = nodes or [node for node in graph.all_nodes if fnmatchcase(node.name, pattern)]
        if not nodes:
            raise BadInput(f"'{key}' is pinned, but no node has that name")
        devices |= dict.fromkeys(nodes, device.lower())
    return devices


def obstacle(graph: Graph, node: Node) -> str:
    """What rules the NPU out whatever the operator: its tensors must be able to cross to and from it."""
    operands = graph.computed_inputs(node)
    for tensor in operands + node.outputs:
        role = "input" if tensor in operands else "result"
        if (element_type := graph.element_type(tensor)) not in PORT_TYPES:
            kind = TensorProto.DataType.Name(element_type).lower() if element_type else "no known tensor"
            return f"its {role} '{tensor}' is {kind}"
        if graph.shape(tensor) is None:
            return f"the shape of its {role} '{tensor}' is known only at run time"
        if any(unicodedata.category(letter) == "Cc" for letter in tensor):
            return f"the name of its {role} {tensor!r} has a control character"
        if graph.elements(tensor) == 0:
            return f"its {role} '{tensor}' is empty"
    return "" if operands else "it reads nothing that is computed, and cannot be folded"


class Placer:
    """Starts with all on the NPU, and moves nodes to the CPU until every part compiles and is worth it."""

    def __init__(self, graph: Graph, compiler: NpuCompiler, pins: Mapping[str, str], min_ops_per_byte: float):
        self._graph, self._compiler, self._min_ops_per_byte = graph, compiler, min_ops_per_byte
        self.pins = resolve_pins(graph, pins)
        self._cuts: set[Node] = set()  # each begins a part
        self.reasons: dict[Node, str] = {}

    def place(self) -> list[Phase]:
        opset_refusal = self._compiler.refusal_of_opset(standard_opset(self._graph.model))
        doubts = Fidelity(self._graph).doubts()
        for node in self._graph.nodes:
            pinned = "it is pinned to the CPU" if self.pins.get(node) == "cpu" else ""
            # The compiler alone judges a custom node, since the CPU is no choice for it.
            hindrance = "" if is_custom(node.proto) else opset_refusal or obstacle(self._graph, node)
            doubt = "" if is_custom(node.proto) or node in self.pins else doubts.get(node, "")
            if reason := pinned or hindrance or doubt:
                self._keep_on_cpu(node, reason)
        while True:
            phases = order_in_phases(self._graph, self.reasons)
            parts = [part for phase in phases for part in self._cut(phase)]
            # Refusals come first, so that a node's reason is the one that no setting can change.
            refusals = [self._settle_refusal(part.nodes) for part in parts if part.on_npu]
            if not any(refusals) and not self._drop_small_islands(phases):
                return parts

    def _keep_on_cpu(self, node: Node, reason: str) -> None:
        if is_custom(node.proto):
            raise off_the_npu(node, reason)
        if self.pins.get(node) == "npu":
            raise BadInput(f"node '{node.name}' ({node.op}) is pinned to the NPU, but {reason}")
        self.reasons[node] = reason

    def _cut(self, phase: Phase) -> list[Phase]:
        parts: list[Phase] = []
        for node in phase.nodes:
            if not parts or (phase.on_npu and node in self._cuts):
                parts.append(Phase(phase.on_npu, []))
            parts[-1].nodes.append(node)
        return parts

    def _settle_refusal(self, nodes: list[Node]) -> bool:
        """False if the nodes compile. A refusal that names no node is narrowed down by halves."""
        attempt = self._compiler.attempt(nodes)
        if attempt.blob:
            return False
        if attempt.refused or len(nodes) == 1:
            for node, reason in (attempt.refused or {nodes[0]: attempt.error}).items():
                self._keep_on_cpu(node, f"the compiler refuses it: {' '.join(reason.split())}")
            return True
        half = len(nodes) // 2
        refusals = [self._settle_refusal(nodes[:half]), self._settle_refusal(nodes[half:])]
        if not any(refusals):
            self._cuts.add(nodes[half])
            self._graph.notices.append(
                f"An NPU part was cut before '{nodes[half].name}', since it does not compile whole: "
                f"{attempt.error}"
            )
        return True

    def _drop_small_islands(self, phases: list[Phase]) -> bool:
        graph, before = self._graph, len(self.reasons)
        cpu_tensors = {
            tensor for node in self.reasons for tensor in graph.computed_inputs(node) + node.outputs
        }
        for island in (island for phase in phases if phase.on_npu for island in islands(graph, phase.nodes)):
            inputs, outputs = graph.boundary(island)
            must_stay = any(node in self.pins or is_custom(node.proto) for node in island)
            if must_stay or cpu_tensors.isdisjoint(inputs + outputs):
                continue
            work = sum(operations(graph, node) for node in island)
            copied_bytes = sum(map(graph.size_bytes, inputs + outputs))
            if work < self._min_ops_per_byte * (copied_bytes + COPY_START_BYTES * len(inputs + outputs)):
                reason = (
                    f"its island is too small to repay its copies: {work} operations for {copied_bytes} bytes"
                )
                self.reasons |= dict.fromkeys(island, reason)
        return len(self.reasons) > before
