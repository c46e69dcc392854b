"""A short way to write ONNX models with seeded random weights, in the operators that PyTorch exports."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper, shape_inference


class Graph:
    """`graph.Relu(x)` adds the operator of that name. Operands that are not names become constants."""

    def __init__(self, floats: type[np.floating] = np.float32) -> None:
        self.floats = floats
        self.random = np.random.default_rng(7)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: dict[str, NDArray[Any]] = {}
        self.outputs: list[str] = []

    def input(self, value: tuple[int, ...] | NDArray[Any]) -> str:
        """A tuple is the shape of a normally distributed input."""
        name = f"input{len(self.inputs)}"
        self.inputs[name] = self.normal(*value) if isinstance(value, tuple) else value
        return name

    def output(self, name: str, value: str) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name], name))
        self.outputs.append(name)

    def normal(self, *shape: int, deviation: float = 1.0, mean: float = 0.0) -> NDArray[np.floating]:
        """Values that fp16 holds exactly, so that rounding them is no part of an error."""
        return self.random.normal(mean, deviation, shape).astype(np.float16).astype(self.floats)

    def operand(self, value: ArrayLike) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(self.floats) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def __getattr__(self, operator: str) -> Callable[..., Any]:
        def add(*operands: ArrayLike, results: int = 1, **attributes: Any) -> str | list[str]:
            name = f"{operator}{len(self.nodes)}"
            names = [f"{name}_{index}" for index in range(results)]
            given = [self.operand(value) for value in operands]
            self.nodes.append(helper.make_node(operator, given, names, name, **attributes))
            return names[0] if results == 1 else names

        return add

    def model(self, opset: int = 20) -> onnx.ModelProto:
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
            for name, value in self.inputs.items()
        ]
        outputs = [helper.make_empty_tensor_value_info(name) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "model", inputs, outputs, self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)
        return shape_inference.infer_shapes(model)

    def conv(
        self,
        x: str,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        groups: int = 1,
        pad: int | None = None,
        gain: float = 1.3,
    ) -> Any:
        deviation = gain / np.sqrt(inputs // groups * kernel**2)
        weights = self.normal(outputs, inputs // groups, kernel, kernel, deviation=deviation)
        pads = [kernel // 2 if pad is None else pad] * 4
        bias = self.normal(outputs, deviation=0.1)
        return self.Conv(x, weights, bias, strides=[stride] * 2, pads=pads, group=groups)

    def linear(self, x: str, inputs: int, outputs: int, bias: bool = True) -> Any:
        y = self.MatMul(x, self.normal(inputs, outputs, deviation=inputs**-0.5))
        return self.Add(y, self.normal(outputs, deviation=0.1)) if bias else y

    def scale_and_bias(self, *shape: int) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
        return self.normal(*shape, deviation=0.1, mean=1), self.normal(*shape, deviation=0.1)

    def layer_norm(self, x: str, width: int) -> Any:
        return self.LayerNormalization(x, *self.scale_and_bias(width), epsilon=1e-5)

    def classify(self, x: str, channels: int) -> None:
        self.output("logits", self.linear(self.Flatten(self.GlobalAveragePool(x)), channels, 100))
