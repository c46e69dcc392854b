"""The parts of scripts/coverage that need no torch: its verdicts, its table and its runs."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnx_graph import Graph

from architectures import ARCHITECTURES, FLOAT
from coverage_results import Result, detection_error, page_with, summary, table, tensor_error

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
BY_NAME = {architecture.name: architecture for architecture in ARCHITECTURES}


def test_no_model_is_listed_twice():
    assert len(BY_NAME) == len(ARCHITECTURES) > len(FLOAT) >= 120


@pytest.mark.parametrize(
    ("values", "reference", "error"),
    [
        ([3.0, 4.5], [3.0, 4.0], 0.1),
        ([3.0, np.nan], [3.0, 4.0], np.inf),
        ([[3.0, 4.0]], [3.0, 4.0], np.inf),
        ([1e-9], [0.0], np.inf),
        ([5000, 1], [5001, 1], np.inf),
        ([5001, 1], [5001, 1], 0),
    ],
)
def test_error_of_a_tensor(values, reference, error):
    assert tensor_error(np.array(values), np.array(reference)) == pytest.approx(error)


def test_detections_may_swap_but_not_go_missing_or_change_class():
    found = {"boxes": np.random.default_rng(0).uniform(1, 300, (30, 4)), "labels": np.arange(30) % 3}
    assert detection_error({name: rows[::-1] for name, rows in found.items()}, found) == 0
    assert detection_error({name: rows[:29] for name, rows in found.items()}, found) == 0
    assert detection_error({name: rows[:20] for name, rows in found.items()}, found) > 0.1
    assert detection_error(found | {"labels": found["labels"] + 3}, found) == np.inf


def test_a_huge_tolerance_proves_nothing():
    assert Result(error=0.4, tolerance=0.8, contrast=4).verdict == "inconclusive"


def test_table_counts_only_what_is_correct_and_could_have_been_wrong():
    def result(error=1e-3, contrast=0.5, percent=100.0):
        return Result("", error, 1e-2, contrast, percent, True, 1, 0, 441.2)

    rows = {
        "resnet18": result(),
        "vgg11": result(percent=94.99),
        "alexnet": result(error=0.011),
        "googlenet": result(contrast=0.019),
        "bert": Result("it broke,\nbadly"),
        "resnet18.i8-i8-tensor": result(),
    }
    results = [(BY_NAME[name], each) for name, each in rows.items()]
    text = summary(results)
    assert "| Architectures, in float | 5 | 2 | 1 |\n| Quantised variants of them | 1 | 1 | 1 |" in text
    cells = list(csv.reader(table(results).splitlines()))[1:]
    assert [row[4] for row in cells] == ["correct", "correct", "wrong", "inconclusive", "fails", "correct"]
    assert cells[1][5:11] == ["1.0e-03", "0.01", "0.5", "94.9", "1 + 0", "441"]
    assert cells[4][-1] == "it broke, badly"
    old_page = page_with("Method\n", "| old |\n") + "\nMore\n"
    assert page_with(old_page, text) == page_with("Method\n", text) + "\nMore\n"


def test_script_judges_cached_models_and_goes_on_after_a_broken_one(tmp_path):
    graph = Graph()
    graph.output("y", graph.Relu(graph.conv(graph.input((1, 16, 8, 8)), 16, 16, 3)))
    (right,) = ReferenceEvaluator(graph.model()).run(None, graph.inputs)
    for name, reference in {"alexnet": right, "googlenet": 1.02 * right, "vgg11": right}.items():
        folder = tmp_path / name
        folder.mkdir()
        onnx.save(graph.model(), folder / "model.onnx")
        np.savez(folder / "inputs.npz", **graph.inputs)
        np.savez(folder / "reference.npz", y=reference)
        np.savez(folder / "other.npz", y=-reference)
        (folder / "recipe.txt").write_text(f"{BY_NAME[name]}, default weights: False")
    (tmp_path / "alexnet/model.onnx").write_text("no model")

    command = [sys.executable, SCRIPTS / "coverage", "--cache", tmp_path, "alexnet", "googlenet", "vgg*"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr
    assert [row["Verdict"] for row in csv.DictReader(done.stdout.splitlines())] == [
        "fails",
        "wrong",
        "correct",
    ]
