"""Each SHAVE kernel, in a blob from Intel's compiler, must give what OpenVINO's CPU gives."""

import importlib
import json
import pkgutil

import kernel_cases
import pytest
from blobs import blob_of, outputs_of
from openvino_graph import Graph

for module in pkgutil.iter_modules(kernel_cases.__path__):
    importlib.import_module(f"kernel_cases.{module.name}")


def as_parameter(case):
    name = f"{case.build.__name__}-{case.options.platform}-{case.release}"
    return pytest.param(case, id=name, marks=() if case.is_quick else pytest.mark.slow)


@pytest.mark.parametrize("case", [as_parameter(case) for case in kernel_cases.CASES])
def test_kernel(vpu_sim, tmp_path, case):
    g = Graph(0)
    built = case.build(g)
    outputs = built if isinstance(built, list) else [built]
    model, inputs = g.model(outputs)
    blob = blob_of(model, case.options, tmp_path, case.release)
    tasks = json.loads(vpu_sim("inspect", blob, "--all", "--json", "-").stdout)["tasks"]
    assert case.kernels <= {task.get("kernel") for task in tasks}
    assert vpu_sim("check", blob).returncode == 0
    got, _ = outputs_of(vpu_sim, blob, inputs, tmp_path)
    assert [index for index, value in enumerate(outputs) if not value.admits(got[f"output{index}"])] == []
