"""Small models with custom nodes, and the means to compile them with this process's operators."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
from onnx import helper
from onnx_graph import Graph

from vpu_sim._workspace import open_workspace

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples/custom_operator"


class CustomGraph(Graph):
    def custom(self, operator, *operands, **attributes):
        """A node of the domain `test`."""
        results = getattr(self, operator)(*operands, **attributes)
        self.nodes[-1].domain = "test"
        return results

    def save(self, folder, **outputs):
        for name, value in outputs.items():
            self.output(name, value)
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
            for name, value in self.inputs.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "model", inputs, results, self.constants)
        opsets = [
            helper.make_opsetid("", 20),
            helper.make_opsetid("test", 1),
            helper.make_opsetid("com.example", 1),
        ]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), folder / "model.onnx")
        return folder / "model.onnx"

    def blob(self, folder, *options, **outputs):
        return compile_blob(self.save(folder, **outputs), *options)


def compile_blob(model, *options):
    blob = model.with_suffix(".blob")
    with open_workspace() as workspace:
        workspace.call(["compile", str(model), "-o", str(blob), *options])
    return blob


def build_plugin(source, library, *options):
    compiler = ["cc"] if source.suffix == ".c" else ["c++", "-std=c++20"]
    flags = ["-shared", "-fPIC", "-I", ROOT / "sim/input/operators", *options]
    subprocess.run([*compiler, *flags, source, "-o", library], check=True)
    return library


def in_half(array):
    return np.asarray(array).astype(np.float16).astype(np.float32)
