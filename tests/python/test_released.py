"""What each release stored opens whole, and its reports keep their fields."""

import json
import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).resolve().parents[3] / "shared/released"
RELEASES = sorted(path.name for path in RELEASED.glob("*/"))


@pytest.fixture(params=RELEASES, autouse=True)
def release(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED / request.param, tmp_path / "release"))


def fields(value, path=""):
    if isinstance(value, dict):
        return {
            field
            for key, inner in value.items()
            for field in fields(inner, f"{path}.{key}") | {f"{path}.{key}"}
        }
    return {field for inner in value for field in fields(inner, path)} if isinstance(value, list) else set()


@pytest.mark.parametrize(
    ("stored", "arguments"),
    [
        ("report.json", ["run", "tiny.blob"]),
        ("package-report.json", ["run", "mixed.vpkg", "--input=x.npy", "--expect=mixed.y.npy"]),
        ("scenario-report.json", ["deploy", "scenario.yaml"]),
        ("check.json", ["check", "tiny.blob"]),
    ],
)
def test_a_report_keeps_its_fields(vpu_sim, stored, arguments):
    done = vpu_sim(*arguments, "--json=-")
    assert done.returncode == 0, done.stderr
    assert fields(json.loads(Path(stored).read_text())) <= fields(json.loads(done.stdout))


@pytest.mark.parametrize(
    ("stored", "workload"),
    [
        ("report.json", "tiny.blob"),
        ("package-report.json", "mixed.vpkg"),
        ("scenario-report.json", "scenario.yaml"),
    ],
)
def test_diff_opens_a_report(vpu_sim, stored, workload):
    done = vpu_sim("diff", stored, workload, "--json=-")
    assert done.returncode == 0, done.stderr
    assert "throughput_fps" in [total["name"] for total in json.loads(done.stdout)["totals"]]


def test_the_configs_and_the_suite_open(vpu_sim):
    for config in ["laptop.yaml", *Path().glob("full-*.yaml")]:
        assert vpu_sim("config", config).returncode == 0
    # A better model may move a figure, which is a finding and no refusal.
    entries = json.loads(vpu_sim("kpi", "suite.yaml", "--json=-").stdout)["entries"]
    assert [bool(entry["checks"]) and entry["result"] != "error" for entry in entries] == [True] * 3


@pytest.mark.parametrize("model", ["mixed.vpkg", "own.blob"])
def test_a_compiled_model_gives_its_outputs(vpu_sim, model):
    """The stored outputs are a CPU's, and the release recorded how far its package was from them."""

    def error_in(report):
        return json.loads(report)["tensors"]["outputs"][0]["expected"]["relative_l2_error"]

    done = vpu_sim("run", model, "--input=x.npy", "--expect", Path(model).with_suffix(".y.npy"), "--json=-")
    assert done.returncode == 0, done.stderr
    assert error_in(done.stdout) <= 1.001 * error_in(Path("package-report.json").read_text())
