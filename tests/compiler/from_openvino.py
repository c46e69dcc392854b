"""Writes a model of the corpus, which is OpenVINO IR, as ONNX: the same layers, ports and precisions.

It is for timing. Quantised weights get one scale, so their values change a little.
"""

import functools

import numpy as np
import openvino
from onnx import helper

SAME_OPERANDS = {
    **{name: name for name in ("Add", "Relu", "Sigmoid", "Tanh", "PRelu", "Gelu")},
    **{"Multiply": "Mul", "Subtract": "Sub", "HSwish": "HardSwish", "Select": "Where"},
    **{"BitwiseAnd": "And", "GreaterEqual": "GreaterOrEqual"},
}
RESHAPES = ("Reshape", "Squeeze", "Unsqueeze")


def window(options):
    return {"strides": options["strides"], "pads": options["pads_begin"] + options["pads_end"]}


def quantised_weights(g, bits, weights):
    step = np.abs(weights).max() / (2 ** (bits - 1) - 1)
    return g.DequantizeLinear(np.round(weights / step).astype(np.int8), np.float32(step))


def quantised(g, x, low, high):
    step = np.float32((high.max() - low.min()) / 255)
    zero = np.uint8(np.round(-low.min() / step))
    return g.DequantizeLinear(g.QuantizeLinear(x, step, zero), step, zero)


def swapped(g, x, rank):
    order = [*range(rank - 2), rank - 1, rank - 2]
    return g.Transpose(x, perm=order) if isinstance(x, str) else x.transpose(order)


def convert_node(g, node, x, weights):
    """`x` holds names, and arrays for constants. `weights` is applied to a filter or a matrix."""
    kind, options = node.get_type_name(), node.get_attributes()
    shape, ranks = np.array(node.output(0).shape), [len(port.shape) for port in node.input_values()]
    match kind:
        case _ if kind in SAME_OPERANDS:
            return getattr(g, SAME_OPERANDS[kind])(*x)
        case _ if kind in RESHAPES:
            return g.Reshape(x[0], shape)
        case "Broadcast":
            return g.Expand(x[0], shape)
        case "Convert":
            return g.Cast(x[0], to=helper.np_dtype_to_tensor_dtype(node.get_element_type().to_dtype()))
        case "FakeQuantize":
            return quantised(g, *x[:3])
        case "Convolution" | "GroupConvolution":
            groups = x[1].shape[0] if kind == "GroupConvolution" else 1
            filters = weights(x[1].reshape(-1, *x[1].shape[-3:]))
            return g.Conv(x[0], filters, group=groups, dilations=options["dilations"], **window(options))
        case "ConvolutionBackpropData":
            return g.ConvTranspose(*x, **window(options))
        case "MaxPool" | "AvgPool":
            pool = g.MaxPool if kind == "MaxPool" else g.AveragePool
            rounds_up = options["rounding_type"] == "ceil"
            return pool(x[0], kernel_shape=options["kernel"], ceil_mode=rounds_up, **window(options))
        case "MatMul":
            right = swapped(g, x[1], ranks[1]) if options["transpose_b"] else x[1]
            return g.MatMul(x[0], right if isinstance(right, str) else weights(right))
        case "ScaledDotProductAttention":
            scores = g.MatMul(g.Mul(x[0], float(shape[-1]) ** -0.5), swapped(g, x[1], ranks[1]))
            return g.MatMul(g.Softmax(scores), x[2])
        case "MVN":
            return g.LayerNormalization(x[0], np.ones(shape[-1]), epsilon=options["eps"])
        case "Swish":
            return g.silu(x[0])
        case "Clamp":
            return g.Clip(x[0], options["min"], options["max"])
        case "Softmax" | "Concat":
            return getattr(g, kind)(*x, axis=options["axis"])
        case "Transpose":
            return g.Transpose(x[0], perm=x[1].tolist())
        case "Gather":
            return g.Gather(*x[:2], axis=int(x[2].item()))
        case "Split":
            parts = node.get_output_size()
            return g.Split(x[0], axis=int(x[1].item()), num_outputs=parts, results=parts)
        case "ReduceMean":
            return g.ReduceMean(x[0], x[1].astype(np.int64), keepdims=options["keep_dims"])
        case "Slice":
            return g.Slice(*x[:3], x[4], x[3])
        case "Pad":
            return g.Pad(x[0], np.concatenate(x[1:3]).astype(np.int64))
        case "Interpolate":
            how = {name: options[name] for name in ("coordinate_transformation_mode", "nearest_mode")}
            return g.Resize(x[0], "", "", shape, mode=options["mode"].removesuffix("_onnx"), **how)
    raise NotImplementedError(kind)


def quantised_bits(node):
    """Of the integers from which these weights are computed; 0 if they are floats."""
    match node.get_type_name():
        case "Convert" | "Multiply" | "Reshape":
            return quantised_bits(node.input_value(0).get_node())
        case "Constant" if not node.get_element_type().is_real():
            return node.get_element_type().bitwidth
        case kind:
            return 8 if kind == "FakeQuantize" else 0


def folded(node, operands):
    """What a node gives for constants."""
    if node.get_type_name() == "Convert" and node.input_value(0).get_node().get_type_name() == "Constant":
        return [node.input_value(0).get_node().get_data(dtype=node.get_element_type().to_dtype(), copy=True)]
    if node.get_type_name() == "BitwiseAnd":
        return [np.bitwise_and(*operands)]
    if node.get_type_name() == "GatherElements":
        return [np.take_along_axis(*operands, node.get_attributes()["axis"])]
    results = [
        openvino.Tensor(port.element_type, port.partial_shape.get_min_shape()) for port in node.outputs()
    ]
    assert node.evaluate(results, [openvino.Tensor(np.array(value)) for value in operands]), node
    return [result.data.copy() for result in results]


def from_openvino(g, path):
    values = {}
    for node in openvino.Core().read_model(path).get_ordered_ops():
        kind, sources = node.get_type_name(), node.input_values()
        x = [values[port.get_node().get_name()][port.get_index()] for port in sources]
        if kind == "Result":
            made = g.output(f"output{len(g.outputs)}", x[0])
        elif kind == "Parameter":
            made = g.input(np.ones(node.shape, node.element_type.to_dtype()))
        elif kind == "Constant":
            made = node.data.copy()
        elif kind == "ShapeOf":
            made = np.array(sources[0].shape, node.get_element_type().to_dtype())
        elif not any(isinstance(value, str) for value in x):
            made = folded(node, x)
        elif kind in ("MatMul", "Convolution", "GroupConvolution") and (
            bits := quantised_bits(sources[1].get_node())
        ):
            made = convert_node(g, node, x, functools.partial(quantised_weights, g, bits))
        else:
            made = convert_node(g, node, x, np.asarray)
        values[node.get_name()] = made if isinstance(made, list) else [made]
