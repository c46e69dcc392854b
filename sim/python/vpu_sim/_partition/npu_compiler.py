"""Gives groups of nodes to the reference compiler, which alone knows what the NPU can run."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

import onnx
from onnx import helper

from .._errors import BadInput, Crash
from .._workspace import Workspace
from .graph import Graph, Node
from .submodel import declaration, submodel

# Larger constants are written once, to a file that all attempts share.
INLINE_CONSTANT_BYTES = 1024


class Refusal(BadInput):
    """The compiler does not take a model. `reasons` are by the names of the nodes that it blames."""

    def __init__(self, message: str, reasons: dict[str, str]) -> None:
        super().__init__(message)
        self.reasons = reasons


@dataclass
class Attempt:
    blob: bytes = b""
    error: str = ""
    refused: dict[Node, str] = field(default_factory=dict)  # as far as the compiler can tell


class NpuCompiler:
    def __init__(self, graph: Graph, workspace: Workspace, options: Sequence[str]) -> None:
        self._graph, self._workspace, self._options = graph, workspace, options
        self._attempts: dict[tuple[Node, ...], Attempt] = {}
        self._stored: dict[str, onnx.TensorProto] = {}

    def refusal_of_opset(self, opset: int) -> str:
        """Empty if the compiler takes it. Raises if the options are at fault."""
        ports = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 16]) for name in "xy"]
        graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "probe", ports[:1], ports[1:])
        try:
            self._run(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]))
        except Refusal:
            return f"the compiler does not take opset {opset}"
        return ""

    def attempt(self, nodes: Sequence[Node]) -> Attempt:
        key = tuple(nodes)
        if key not in self._attempts:
            inputs, outputs = self._graph.boundary(nodes)
            results = [declaration(self._graph, tensor) for tensor in outputs]
            model = submodel(self._graph, nodes, inputs, results, self._store)
            # With these the compiler can judge the nodes behind one that it does not know.
            inner = (tensor for node in nodes for tensor in node.outputs if tensor not in outputs)
            model.graph.value_info.extend(declaration(self._graph, tensor) for tensor in inner)
            try:
                self._attempts[key] = Attempt(blob=self._run(model))
            except (BadInput, Crash) as error:
                refused = self._blame(error.reasons, nodes) if isinstance(error, Refusal) else {}
                self._attempts[key] = Attempt(error=str(error).removeprefix("part.onnx: "), refused=refused)
        return self._attempts[key]

    def _run(self, model: onnx.ModelProto) -> bytes:
        source, blob, refusals = (self._workspace.scratch / f"part.{end}" for end in ("onnx", "blob", "json"))
        source.write_bytes(model.SerializeToString())
        refusals.unlink(missing_ok=True)
        try:
            self._workspace.call(
                ["compile", str(source), "-o", str(blob), f"--refusals={refusals}", *self._options]
            )
        except BadInput as error:
            if not refusals.exists():
                raise
            reasons = {row["node"]: row["reason"] for row in json.loads(refusals.read_bytes())}
            raise Refusal(str(error), reasons) from None
        return blob.read_bytes()

    def _store(self, constant: onnx.TensorProto) -> onnx.TensorProto:
        if constant.name not in self._stored:
            content = constant.raw_data
            if len(content) <= INLINE_CONSTANT_BYTES:
                return constant
            stored = onnx.TensorProto(name=constant.name, data_type=constant.data_type, dims=constant.dims)
            stored.data_location = onnx.TensorProto.EXTERNAL
            with (self._workspace.scratch / "weights").open("ab") as file:
                for key, value in {
                    "location": "weights",
                    "offset": file.tell(),
                    "length": len(content),
                }.items():
                    stored.external_data.add(key=key, value=str(value))
                file.write(content)
            self._stored[constant.name] = stored
        return self._stored[constant.name]

    def _blame(self, reasons: dict[str, str], nodes: Sequence[Node]) -> dict[Node, str]:
        """A refused dequantiser of weights counts against those that read it."""
        named = {node.name: [node] for node in nodes}
        for node in nodes:
            for tensor in filter(self._graph.weights.__contains__, node.inputs):
                named.setdefault(self._graph.weights[tensor].name, []).append(node)
        # A step that the compiler made of a node has that node's name, a `#` and a number.
        return {
            node: reason
            for name, reason in reasons.items()
            for node in named.get(name) or named.get(name.rpartition("#")[0], [])
        }
