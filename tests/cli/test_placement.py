"""`kpi` and `diff` take no move from the NPU to the CPU for a gain."""

import json

import onnx
import pytest
from onnx_graph import Graph

DEVICE = {"metric": "device_us", "tolerance_percent": 1}
# Each package, by the nodes that it has on the CPU.
ON_CPU = {"none": [], "first": ["Conv0"], "last": ["Conv2"], "all": ["Conv0", "Conv1", "Conv2"]}


@pytest.fixture(scope="module")
def packages(vpu_sim, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    g = Graph()
    x = g.input((1, 32, 16, 16))
    for _ in range(3):
        x = g.conv(x, 32, 32, 3)
    g.outputs.append(x)
    onnx.save(g.model(), folder / "net.onnx")
    for name, nodes in ON_CPU.items():
        pins = [f"--pin={node}={'cpu' if node in nodes else 'npu'}" for node in ON_CPU["all"]]
        vpu_sim("compile", "net.onnx", "-o", f"{name}.vpkg", *pins, cwd=folder, check=True)
    return {name: folder / f"{name}.vpkg" for name in ON_CPU}


@pytest.fixture
def gate(vpu_sim, packages, tmp_path):
    """The exit status and the entry's result."""

    def run(package, *options, checks=(DEVICE,), **keys):
        entry = {"name": "net", "blob": str(packages[package]), "checks": checks, **keys}
        (tmp_path / "suite.yaml").write_text(json.dumps({"entries": [entry]}))
        result = vpu_sim("kpi", tmp_path / "suite.yaml", "--json", "-", *options)
        return result.returncode, json.loads(result.stdout)["entries"][0]

    return run


def without_node_list(path):
    """As the first release wrote it, with only the count."""
    baseline = json.loads(path.read_text())
    baseline["entries"]["net"].pop("on_cpu", None)
    path.write_text(json.dumps(baseline))


@pytest.mark.parametrize("has_node_list", [True, False])
@pytest.mark.parametrize(("before", "now"), [("none", "last"), ("none", "all"), ("first", "last")])
def test_a_move_to_the_cpu_regresses_until_it_is_accepted(gate, tmp_path, before, now, has_node_list):
    assert gate(before, "--update")[0] == 0
    if not has_node_list:
        without_node_list(tmp_path / "suite.baseline.json")
    assert gate(before)[1]["result"] == "passed"

    status, entry = gate(now)
    results = {check["metric"]: check["result"] for check in entry["checks"]}
    assert (status, entry["result"], results["moved_to_cpu"]) == (1, "regressed", "regressed")
    assert results["device_us"] != "improved"
    assert all(node in " ".join(entry["notes"]) for node in ON_CPU[now])

    assert gate(now, "--update")[0] == 0
    assert gate(now)[1]["result"] == "passed"


def test_one_part_of_a_package_is_judged_too(gate):
    gate("none", "--update", blob_index=0)
    status, entry = gate("last", blob_index=0)
    assert (status, entry["checks"][-1]["metric"]) == (1, "moved_to_cpu")


def test_a_suite_may_allow_moves(gate):
    checks = [DEVICE, {"metric": "cpu_nodes", "tolerance_absolute": 1}]
    gate("none", "--update", checks=checks)
    assert (gate("last", checks=checks)[0], gate("all", checks=checks)[0]) == (0, 1)


def test_a_move_to_the_npu_is_no_regression(gate):
    checks = [{"metric": "device_us", "tolerance_percent": 500}]
    gate("last", "--update", checks=checks)
    assert gate("none", checks=checks)[1]["result"] == "passed"


def test_diff_names_what_moved(vpu_sim, packages):
    sides = packages["first"], packages["last"]
    assert json.loads(vpu_sim("diff", *sides, "--json", "-").stdout)["moved_to_cpu"] == ["Conv2"]
    assert "1 node moved to the CPU (Conv2)" in vpu_sim("diff", *sides).stdout
