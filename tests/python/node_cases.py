"""ONNX's own node tests. As a script, it writes them into a folder as the fuzzer's seeds."""

import functools
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case import node


@dataclass
class NodeCase:
    model: onnx.ModelProto
    inputs: dict
    outputs: dict

    def with_inputs(self, count):
        """The inputs after the first `count` become constants, as weights and axes are in a real model."""
        model = onnx.ModelProto.FromString(self.model.SerializeToString())
        inputs = dict(self.inputs)
        for port in list(model.graph.input)[count:]:
            if port.type.HasField("tensor_type"):
                model.graph.initializer.append(numpy_helper.from_array(inputs.pop(port.name), port.name))
                model.graph.input.remove(port)
        model.ir_version = max(model.ir_version, 4)
        return NodeCase(model, inputs, self.outputs)


def by_name(ports, values):
    def plain(value):
        if isinstance(value, onnx.TensorProto):
            return numpy_helper.to_array(value)
        return value if value is None or isinstance(value, list) else np.asarray(value)

    return {port.name: plain(value) for port, value in zip(ports, values, strict=True)}


@functools.cache
def node_cases():
    """ONNX seeds NumPy before it makes each one."""
    with warnings.catch_warnings(action="ignore"):
        tests = node.collect_testcases(None)
    return {
        test.name.removeprefix("test_"): NodeCase(
            test.model,
            by_name(test.model.graph.input, test.data_sets[0][0]),
            by_name(test.model.graph.output, test.data_sets[0][1]),
        )
        for test in tests
    }


def write_seeds(folder):
    """With one input the reader infers shapes, and with none it folds."""
    largest_bytes = 2048
    folder.mkdir()
    for name, case in node_cases().items():
        for count in (0, 1):
            model = case.with_inputs(count).model
            model.graph.input.append(onnx.helper.make_tensor_value_info("spare", onnx.TensorProto.FLOAT, [1]))
            if model.ByteSize() <= largest_bytes:
                (folder / f"{name}.{count}").write_bytes(model.SerializeToString())


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
