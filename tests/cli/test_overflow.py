"""An overflow of fp16 is reported on every route, for blobs and packages."""

import csv
import io
import json
import shutil

import numpy as np
import onnx
import pytest
from onnx_graph import Graph
from playwright.sync_api import expect, sync_playwright

import vpu_sim as api

LAYER = "MatMul0"
pytestmark = pytest.mark.parametrize("file", ["net.blob", "net.vpkg"])


@pytest.fixture(scope="module")
def folder(vpu_sim, tmp_path_factory):
    folder = tmp_path_factory.mktemp("overflow")
    g = Graph()
    g.output("y", g.Erf(g.MatMul(g.input((1, 16)), np.full((16, 16), 300.0))))
    onnx.save(g.model(), folder / "net.onnx")
    vpu_sim("compile", "net.onnx", "-o", "net.blob", cwd=folder, check=True)
    vpu_sim("compile", "net.onnx", "-o", "net.vpkg", "--pin=*=npu", cwd=folder, check=True)
    for name, value in [("fine", 1), ("large", 300), ("infinite", 1e5)]:
        np.save(folder / name, np.full((1, 16), value, np.float32))
    return folder


@pytest.fixture
def run(vpu_sim, folder, file):
    return lambda tensor, *options: vpu_sim(
        "run", file, f"--input={tensor}.npy", *options, cwd=folder, check=True
    )


def faults_in_csv(text):
    return {row["name"]: row["fp16_range"] for row in csv.DictReader(io.StringIO(text)) if row["fp16_range"]}


@pytest.mark.parametrize("is_remote", [False, True])
def test_table_json_csv_and_standard_error(run, serve, is_remote):
    target = ["--target", serve().url] if is_remote else []
    table, report, rows = results = [run("large", *form, *target) for form in ([], ["--json=-"], ["--csv=-"])]
    assert f"fp16 first overflows in {LAYER}" in table.stdout
    assert json.loads(report.stdout)["tensors"]["first_overflow"] == LAYER
    assert faults_in_csv(rows.stdout) == {LAYER: "overflow"}
    assert all(f"values overflow the NPU's fp16 in '{LAYER}'" in result.stderr for result in results)

    fine = run("fine", "--csv=-", *target)
    assert (faults_in_csv(fine.stdout), fine.stderr) == ({}, "")


def test_an_input_beyond_fp16(run):
    result = run("infinite", "--csv=-")
    assert "overflow" in faults_in_csv(result.stdout).values()
    assert "values overflow" in result.stderr


def test_the_page(run, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium: run scripts/setup")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        for tensor, lines in [("large", [f"fp16 first overflows in {LAYER}."]), ("fine", [])]:
            run(tensor, "--html", tmp_path / f"{tensor}.html")
            page.goto((tmp_path / f"{tensor}.html").as_uri())
            expect(page.locator("#layers")).to_be_visible()
            expect(page.locator("#values li")).to_have_text(lines)


@pytest.mark.parametrize("is_remote", [False, True])
def test_python_warns_once_at_the_callers_line(vpu_sim_binary, folder, file, serve, monkeypatch, is_remote):
    monkeypatch.setenv("VPU_SIM_BINARY", str(vpu_sim_binary))
    target = serve().url if is_remote else None
    with pytest.warns(RuntimeWarning, match=f"overflow the NPU's fp16 in '{LAYER}'") as warned:
        api.run(folder / file, inputs=np.load(folder / "large.npy"), target=target)
        api.run(folder / file, inputs=np.load(folder / "fine.npy"), target=target)
    assert [warning.filename for warning in warned] == [__file__]


def test_python_warns_of_a_request_in_the_background(vpu_sim_binary, folder, file, monkeypatch):
    monkeypatch.setenv("VPU_SIM_BINARY", str(vpu_sim_binary))
    with pytest.warns(RuntimeWarning, match="overflow"):
        api.exec_async(folder / file, inputs=np.load(folder / "large.npy")).get_result()
