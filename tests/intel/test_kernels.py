"""Each SHAVE kernel, in a blob from Intel's compiler, must give what OpenVINO's CPU gives."""

import importlib
import json
import pkgutil
import re
from pathlib import Path

import kernel_cases
import pytest
from blobs import blob_of, outputs_of
from openvino_graph import Graph

for module in pkgutil.iter_modules(kernel_cases.__path__):
    importlib.import_module(f"kernel_cases.{module.name}")

ROOT = Path(__file__).resolve().parents[2]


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


def test_the_manual_lists_each_kernel_that_no_case_emits():
    rows = (ROOT / "configs" / "shave" / "kernels.txt").read_text().splitlines()
    known = {row.split()[1] for row in rows if not row.startswith("#")}
    emitted = set().union(*(case.kernels for case in kernel_cases.CASES))
    manual = (ROOT / "docs" / "reference" / "arithmetic.md").read_text()
    table = manual.partition("### Kernels that no test emits")[2].partition("\n## ")[0]
    assert set(re.findall(r"`(\w+)`", table)) == known - emitted
    assert re.search(rf"Of the {len(known)} kernels .*, {len(emitted)} ", manual)
