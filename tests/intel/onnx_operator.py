"""ONNX graphs as OpenVINO imports them, for the forms that OpenVINO's own operator sets lack."""

from onnx import helper
from openvino.utils.types import as_node
from openvino_graph import CORE


def imported(model, *sources):
    """The outputs of an ONNX model, with `sources` in place of its inputs."""
    graph = CORE.read_model(model.SerializeToString())
    source_of = dict(zip((port.name for port in model.graph.input), sources, strict=True))
    for port in graph.inputs:
        for user in port.get_target_inputs():
            user.replace_source_output(source_of[port.get_node().friendly_name])
    for node in graph.get_ops():
        node.friendly_name = node.name
        for output in node.outputs():
            output.set_names(set())
    return [result.input_value(0) for result in graph.get_results()]


def from_onnx(name, results=1, domain=""):
    """Gives an operator for `Graph.apply`. An operand that is None is left out."""

    def operator(*operands, **attributes):
        names = ["" if operand is None else f"x{index}" for index, operand in enumerate(operands)]
        given = {n: as_node(x) for n, x in zip(names, operands, strict=True) if n}
        sources = {n: x.output(0) if hasattr(x, "output") else x for n, x in given.items()}
        inputs = [
            helper.make_tensor_value_info(
                n, helper.np_dtype_to_tensor_dtype(x.element_type.to_dtype()), list(x.shape)
            )
            for n, x in sources.items()
        ]
        outputs = [helper.make_empty_tensor_value_info(f"y{index}") for index in range(results)]
        node = helper.make_node(name, names, [y.name for y in outputs], domain=domain, **attributes)
        versions = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(helper.make_graph([node], name, inputs, outputs), opset_imports=versions)
        return imported(model, *sources.values())

    return operator
