"""Builds an OpenVINO model, and computes it on the CPU one operator at a time as it grows."""

from dataclasses import dataclass

import numpy as np
import openvino as ov
from openvino import opset14 as ops

CORE = ov.Core()
IN_FP32 = {
    "INFERENCE_PRECISION_HINT": "f32",
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
    "INFERENCE_NUM_THREADS": 1,
}


def as_fp16(array):
    with np.errstate(over="ignore"):
        return array.astype(np.float16).astype(np.float32) if array.dtype.kind == "f" else array


@dataclass(eq=False)
class Value:
    """`rough` shows how far a right result may be from `exact`: every tensor on the way to it was rounded to
    fp16, and the quantisers were left out, as Intel's compiler is free to do."""

    node: ov.Output
    exact: np.ndarray
    rough: np.ndarray

    @property
    def shape(self):
        return list(self.exact.shape)

    @property
    def rank(self):
        return self.exact.ndim

    def excess_error(self, got):
        """The error over what rounding explains, in the whole and in the worst slice along any axis."""

        def rms(array, axes):
            return np.sqrt(np.mean(np.square(array, dtype=np.float64), axes))

        noise, error = self.rough - self.exact, got - self.exact
        allowed = 3 * rms(noise, None) + 2e-3 * rms(self.exact, None)
        excesses = [rms(error, None) / allowed]
        for axis in range(self.rank):
            others = tuple(other for other in range(self.rank) if other != axis)
            allowed_here = allowed + 3 * rms(noise, others) + 2e-3 * rms(self.exact, others)
            excesses.append(np.max(rms(error, others) / allowed_here) / 2)
        return np.max(excesses)

    def admits(self, got):
        if self.exact.dtype.kind != "f" or np.array_equal(got, self.exact):
            return np.array_equal(got, self.exact)
        return got.shape == self.exact.shape and self.excess_error(got) <= 1


class Graph:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.quantised = seed % 2 == 1
        self.inputs, self.values = [], []

    def chance(self, probability):
        return bool(self.random.random() < probability)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def between(self, low, high):
        return int(self.random.integers(low, high + 1))

    def normal(self, shape, deviation=1.0, mean=0.0):
        return as_fp16(np.asarray(self.random.normal(mean, deviation, shape)))

    def uniform(self, shape, low, high):
        return as_fp16(np.asarray(self.random.uniform(low, high, shape)))

    def input(self, array, bounds=None):
        """A list is the shape of a normally distributed input. `bounds` makes axes dynamic: {0: 8}."""
        array = self.normal(array) if isinstance(array, list) else array
        name = f"input{len(self.inputs)}"
        shape = ov.PartialShape(list(array.shape))
        for axis, bound in (bounds or {}).items():
            shape[axis] = ov.Dimension(1, bound)
        self.inputs.append(Value(ops.parameter(shape, array.dtype, name).output(0), array, array))
        self.inputs[-1].node.set_names({name})
        return self.inputs[-1]

    def apply(self, operator, *operands, **attributes):
        """Operands that are not Values become constants. `operator` may make several nodes."""
        return self.apply_all(operator, *operands, **attributes)[0]

    def apply_all(self, operator, *operands, **attributes):
        """Every output of the operator's node, or those that it lists."""
        values = [operand for operand in operands if isinstance(operand, Value)]

        def outputs_on(nodes):
            words = [next(nodes) if isinstance(operand, Value) else operand for operand in operands]
            made = operator(*words, **attributes)
            outputs = made.outputs() if isinstance(made, ov.Node) else made
            return outputs if isinstance(outputs, list) else [outputs]

        parameters = [ops.parameter(value.shape, value.exact.dtype) for value in values]
        alone = ov.Model(outputs_on(parameter.output(0) for parameter in parameters), parameters)
        compute = CORE.compile_model(alone, "CPU", IN_FP32)
        exact, rough = (compute([getattr(v, kind) for v in values]).to_tuple() for kind in ("exact", "rough"))
        nodes = outputs_on(value.node for value in values)
        return list(map(Value, nodes, exact, map(as_fp16, rough)))

    def quantise(self, x, axis=None, levels=256, signed=False):
        """To the range that the values have, as calibration would."""
        others = tuple(other for other in range(x.rank) if other != axis)
        low = np.minimum(x.exact.min(others, keepdims=axis is not None), 0)
        high = np.maximum(x.exact.max(others, keepdims=axis is not None), 1e-2)
        if signed:
            step, zero = np.maximum(-low, high) / (levels // 2 - 1), levels // 2
        else:
            step = (high - low) / (levels - 1)
            zero = np.round(-low / step)
        limits = [np.asarray(step * code, np.float32) for code in (-zero, levels - 1 - zero)]
        y = self.apply(ops.fake_quantize, x, *limits, *limits, levels=levels)
        return Value(y.node, y.exact, x.rough)

    def model(self, outputs):
        """The model, and the inputs that it needs."""
        used, pending = set(), [value.node.get_node() for value in outputs]
        while pending:
            node = pending.pop()
            if node.get_name() not in used:
                used.add(node.get_name())
                pending += [source.get_node() for source in node.input_values()]
        inputs = [value for value in self.inputs if value.node.get_node().get_name() in used]
        for index, value in enumerate(outputs):
            value.node.set_names({f"output{index}"})
        model = ov.Model([value.node for value in outputs], [value.node.get_node() for value in inputs])
        return model, {value.node.get_any_name(): value.exact for value in inputs}
