from openvino.utils.node_factory import NodeFactory
from openvino.utils.types import as_nodes


def operator(opset, name):
    """For those that OpenVINO's Python functions lack or restrict."""
    return lambda *operands, **attributes: NodeFactory(opset).create(name, as_nodes(*operands), attributes)
