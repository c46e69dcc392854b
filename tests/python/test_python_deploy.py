"""Scenarios, alone and in sweeps."""

import json
import shutil

import pandas
import pytest
from blob_edits import TRACES
from test_python_sweep import Elsewhere

import vpu_sim as package


@pytest.fixture
def scenario(tmp_path):
    """It names its files in each way: beside it, above it, by an absolute path and through `extends`."""
    data = tmp_path / "data"
    (data / "app").mkdir(parents=True)
    shutil.copy(TRACES / "tiny-cnn.4000.blob", data / "net.blob")
    (data / "base.yaml").write_text("format: 1\nextends: 4000\nddr: {bandwidth_gb_s: 9}\n")
    (data / "chip.yaml").write_text("format: 1\nextends: base.yaml\n", encoding="utf-16")
    (data / "app/times.csv").write_text("time_us\n0\n100\n2000\n")
    (data / "app/app.yaml").write_text(f"""
format: 1
duration_ms: 5
devices:
  npu: {{config: ../chip.yaml}}
models:
  camera: {{blob: {data}/net.blob, arrivals: file, arrivals_file: times.csv}}
""")
    return data / "app/app.yaml"


def test_deploy_gives_the_report_of_the_command(vpu_sim, scenario):
    expected = json.loads(vpu_sim("deploy", scenario, "--set", "dpu.clock_mhz=700", "--json", "-").stdout)
    result = package.deploy(scenario, set={"dpu.clock_mhz": 700})
    assert result.json == expected
    assert result.metrics == expected["metrics"]
    assert pandas.DataFrame(result.stages).set_index("model").served["camera"] == 3


def test_a_stall_raises(scenario, stalling_blob):
    (scenario.parents[1] / "net.blob").write_bytes(stalling_blob)
    with pytest.raises(package.Stall, match="barrier"):
        package.deploy(scenario)


@pytest.mark.parametrize("absolute", [False, True])
def test_workers_need_none_of_a_scenarios_files(scenario, tmp_path, monkeypatch, absolute):
    monkeypatch.chdir(tmp_path)
    path = scenario if absolute else scenario.relative_to(tmp_path)
    vary = {"tiles": [2, 6], "dpu.clock_mhz": [500, 1000]}
    expected = package.sweep(path, vary)
    assert len(expected.failed) == 2
    assert package.sweep(path, vary, executor=Elsewhere(tmp_path / "data")).rows == expected.rows
