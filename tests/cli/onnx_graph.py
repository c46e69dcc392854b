"""A short way to write ONNX models with seeded random weights, in the operators that PyTorch exports."""

import numpy as np
from onnx import helper, numpy_helper, shape_inference


class Graph:
    """`graph.Relu(x)` adds the operator of that name. Operands that are not names become constants."""

    def __init__(self):
        self.random = np.random.default_rng(7)
        self.nodes, self.constants, self.inputs, self.outputs = [], [], {}, []

    def input(self, value):
        """A tuple is the shape of a normally distributed input."""
        name = f"input{len(self.inputs)}"
        self.inputs[name] = self.normal(*value) if isinstance(value, tuple) else value
        return name

    def output(self, name, value):
        self.nodes.append(helper.make_node("Identity", [value], [name], name))
        self.outputs.append(name)

    def normal(self, *shape, deviation=1.0, mean=0.0):
        """Values that fp16 holds exactly, so that rounding them is no part of an error."""
        return self.random.normal(mean, deviation, shape).astype(np.float16).astype(np.float32)

    def operand(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, operator):
        def add(*operands, results=1, **attributes):
            name = f"{operator}{len(self.nodes)}"
            names = [f"{name}_{index}" for index in range(results)]
            operands = [self.operand(value) for value in operands]
            self.nodes.append(helper.make_node(operator, operands, names, name, **attributes))
            return names[0] if results == 1 else names

        return add

    def model(self, opset=20):
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
            for name, value in self.inputs.items()
        ]
        outputs = [helper.make_empty_tensor_value_info(name) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "model", inputs, outputs, self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)
        return shape_inference.infer_shapes(model)

    def conv(self, x, inputs, outputs, kernel=1, stride=1, groups=1, pad=None, gain=1.3):
        deviation = gain / np.sqrt(inputs // groups * kernel**2)
        weights = self.normal(outputs, inputs // groups, kernel, kernel, deviation=deviation)
        pads = [kernel // 2 if pad is None else pad] * 4
        bias = self.normal(outputs, deviation=0.1)
        return self.Conv(x, weights, bias, strides=[stride] * 2, pads=pads, group=groups)

    def linear(self, x, inputs, outputs, bias=True):
        y = self.MatMul(x, self.normal(inputs, outputs, deviation=inputs**-0.5))
        return self.Add(y, self.normal(outputs, deviation=0.1)) if bias else y

    def scale_and_bias(self, *shape):
        return self.normal(*shape, deviation=0.1, mean=1), self.normal(*shape, deviation=0.1)

    def layer_norm(self, x, width):
        return self.LayerNormalization(x, *self.scale_and_bias(width), epsilon=1e-5)

    def batch_norm(self, x, channels):
        variance, mean = self.scale_and_bias(channels)
        return self.BatchNormalization(x, *self.scale_and_bias(channels), mean, variance)

    def group_norm(self, x, shape, groups):
        grouped = self.Reshape(x, [1, groups, -1])
        normal = self.Reshape(self.InstanceNormalization(grouped, np.ones(groups), np.zeros(groups)), shape)
        scale, bias = self.scale_and_bias(shape[1], 1, 1)
        return self.Add(self.Mul(normal, scale), bias)

    def rms_norm(self, x, width):
        root = self.Sqrt(self.Add(self.ReduceMean(self.Pow(x, 2.0), [-1]), 1e-5))
        return self.Mul(self.Mul(x, self.Div(1.0, root)), self.scale_and_bias(width)[0])

    def silu(self, x):
        return self.Mul(x, self.Sigmoid(x))

    def classify(self, x, channels):
        self.output("logits", self.linear(self.Flatten(self.GlobalAveragePool(x)), channels, 100))
