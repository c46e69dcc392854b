"""Takes a model through folding and placement to the members of a package."""

from collections.abc import Mapping, Sequence

import onnx
from google.protobuf.message import EncodeError
from onnx import helper

from .._errors import BadInput
from .._onnx_runtime import open_session
from .._operators import is_custom
from .._workspace import Json, Workspace
from .fidelity import Fidelity
from .folding import fold
from .graph import Graph, Node, operator_name
from .npu_compiler import NpuCompiler
from .phases import Phase
from .placement import Placer
from .source import Shapes
from .submodel import declaration, submodel
from .work import macs

UNKNOWN_OPERATOR_ADVICE = ". If it is a custom operator, load it with --operators or vpu_sim.load_operators"


def port(graph: Graph, tensor: str, role: str) -> Json:
    if element_type := graph.element_type(tensor):
        dtype = helper.tensor_dtype_to_np_dtype(element_type)
        if dtype.kind in "biuf" and dtype.isbuiltin == 1:
            kind = "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"
            return {"name": tensor, "type": kind, "shape": graph.shape(tensor)}
    raise BadInput(f"its {role} '{tensor}' is not a tensor of one of NumPy's number types")


def cpu_model(graph: Graph, nodes: Sequence[Node], inputs: Sequence[str], outputs: Sequence[str]) -> bytes:
    """Refuses now what would otherwise fail at the first run."""
    try:
        results = [onnx.ValueInfoProto(name=tensor) for tensor in outputs]
        for result in results:
            if graph.is_fixed(result.name):
                result.CopyFrom(declaration(graph, result.name))
        content = submodel(graph, nodes, inputs, results).SerializeToString()
        open_session(content, brief=True)
    except EncodeError as error:
        raise BadInput("one of its CPU parts has more than the 2 GB of weights that ONNX allows") from error
    except BadInput as error:
        advice = UNKNOWN_OPERATOR_ADVICE if "is not a registered function/op" in str(error) else ""
        raise BadInput(f"neither the NPU nor the CPU can run all of it. {error}{advice}") from error
    return content


def node_rows(graph: Graph, parts: Sequence[Phase], reasons: Mapping[Node, str]) -> list[Json]:
    """One for each of the model's own nodes. What is folded counts as in the first part that uses it."""
    part_of = {node: number for number, part in enumerate(parts) for node in part.nodes}
    runs = set(part_of)
    first_use: dict[str, int] = {}
    members: dict[str, list[Node]] = {}
    for node in reversed(graph.all_nodes):
        members.setdefault(node.origin, []).insert(0, node)
        if node not in runs and (uses := [first_use[t] for t in node.outputs if t in first_use]):
            part_of[node] = min(uses)
        if node in part_of:
            first_use |= {t: min(part_of[node], first_use.get(t, len(parts))) for t in node.inputs}

    rows = []
    for proto in graph.model.graph.node:
        nodes = members.get(proto.name, [])
        running = [node for node in nodes if node in runs]
        refused = [node for node in running if node in reasons]
        deciding = next((node for node in refused + running + nodes if node in part_of), None)
        number = None if deciding is None else part_of[deciding]
        on_npu = number is not None and parts[number].on_npu
        if refused:
            inner = "" if refused[0].name == proto.name else f"in its node '{refused[0].name}', "
            reason = inner + reasons[refused[0]]
        else:
            reason = "no output needs it" if number is None else "it is a constant that a CPU part reads"
        counts = [macs(graph, node) for node in running]
        rows.append(
            {
                "name": proto.name,
                "type": operator_name(proto),
                "device": "npu" if on_npu else "cpu",
                "part": number,
                "runs": bool(running),
                "reason": None if on_npu else reason,
                "macs": None if None in counts else sum(filter(None, counts)),
            }
        )
    return rows


def stand_in(graph: Graph, nodes: Sequence[Node], fidelity: Fidelity) -> tuple[Json, list[bytes]]:
    """An NPU part's keys in the manifest, and its nodes for the runs in which fp16 loses its values."""
    if any(is_custom(node.proto) for node in nodes):
        return {"no_stand_in": "the part has a custom operator"}, []
    try:
        content = cpu_model(graph, nodes, *graph.boundary(nodes))
    except BadInput:
        return {"no_stand_in": "ONNX Runtime does not take the part"}, []
    delicate = next((node.name for node in nodes if fidelity.is_delicate(node)), "")
    return {"stand_in": True, "delicate_node": delicate}, [content]


def package_members(
    model: onnx.ModelProto,
    workspace: Workspace,
    compiler_options: Sequence[str],
    shapes: Shapes,
    pins: Mapping[str, str],
    min_ops_per_byte: float,
) -> tuple[Json, list[bytes]]:
    """The manifest, and each part's blob or model, and the stand-ins."""
    graph = fold(model, shapes)
    inputs = [port(graph, tensor, "input") for tensor in graph.inputs]
    compiler = NpuCompiler(graph, workspace, compiler_options)
    placer = Placer(graph, compiler, pins, min_ops_per_byte)
    parts = placer.place()
    fidelity = Fidelity(graph)
    for row in inputs:
        if (entries := fidelity.table_entries(row["name"], placer.reasons)) is not None:
            row["table_entries"] = entries
    fixed_outputs = [tensor for tensor in dict.fromkeys(graph.outputs) if graph.is_fixed(tensor)]
    if fixed_outputs and (not parts or parts[-1].on_npu):
        parts.append(Phase(on_npu=False, nodes=[]))

    rows: list[Json] = []
    contents, stand_ins = [], []
    for part in parts:
        read, made = graph.boundary(part.nodes)
        made += fixed_outputs if part is parts[-1] else []
        contents.append(
            compiler.attempt(part.nodes).blob if part.on_npu else cpu_model(graph, part.nodes, read, made)
        )
        counts = [macs(graph, node) or 0 for node in part.nodes]
        rows.append(
            {"device": "npu" if part.on_npu else "cpu", "inputs": read, "outputs": made, "macs": sum(counts)}
        )
        if part.on_npu:
            rows[-1]["forms"] = [port(graph, tensor, "tensor") for tensor in made]
            rows[-1]["masks"] = [tensor for tensor in made if fidelity.is_mask(tensor)]
        if part.on_npu and not any(node in placer.pins for node in part.nodes):
            keys, members = stand_in(graph, part.nodes, fidelity)
            rows[-1] |= keys
            stand_ins += members

    if uncounted := [node.name for node in graph.nodes if macs(graph, node) is None]:
        graph.notices.append(
            f"The NPU's share of the MACs is unknown, since those of some nodes depend on the data: "
            f"{len(uncounted)}, from '{uncounted[0]}' on."
        )
    for declared in model.graph.output:  # for a type that nothing else tells
        if not graph.types[declared.name].ListFields():
            graph.types[declared.name] = helper.make_tensor_type_proto(
                declared.type.tensor_type.elem_type, None
            )
    manifest = {
        "inputs": inputs,
        "outputs": [port(graph, tensor, "output") for tensor in dict.fromkeys(graph.outputs)],
        "parts": rows,
        "nodes": node_rows(graph, parts, placer.reasons),
        "notices": graph.notices,
    }
    return manifest, contents + stand_ins
