"""A sweep gives the same rows wherever it runs."""

import functools
import json
import multiprocessing
import os
import re
import shutil
import signal
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import onnx
import pandas
import pytest
from blob_edits import TRACES

import vpu_sim as package

BLOB = TRACES / "tiny-cnn.4000.blob"
# The blob needs four tiles, so half of the points fail.
VARY = {"tiles": [2, 6], "dpu.clock_mhz": range(500, 2001, 500)}


class Elsewhere(Executor):
    """Takes a folder away before the first task runs."""

    def __init__(self, folder):
        self.folder = folder
        self.threads = ThreadPoolExecutor(2)
        self.tasks = 0

    def submit(self, function, *arguments):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.tasks += 1
        return self.threads.submit(function, *arguments)


def test_rows_equal_those_of_the_command(vpu_sim, tmp_path):
    options = ["--vary", "tiles=2,6", "--vary", "dpu.clock_mhz=500:2000:500", "--json", "-"]
    result = package.sweep(BLOB, VARY, csv=tmp_path / "rows.csv", html=tmp_path / "plots.html")
    assert result.json == json.loads(vpu_sim("sweep", BLOB, *options).stdout)
    assert [row["tiles"] for row in result.failed] == 4 * [2]
    assert pandas.DataFrame(result.rows).device_us.dropna().is_monotonic_decreasing
    assert len(pandas.read_csv(tmp_path / "rows.csv")) == 8


def test_values_can_be_arrays_ranges_or_single():
    vary = {"dpu.clock_mhz": np.linspace(500, 1000, 2), "ddr.bandwidth_gb_s": "10:40:x4", "tiles": 5}
    points = [tuple(row[key] for key in vary) for row in package.sweep(BLOB, vary).rows]
    assert points == [(500, 10, 5), (500, 40, 5), (1000, 10, 5), (1000, 40, 5)]


@pytest.mark.parametrize(
    "pool",
    [
        ThreadPoolExecutor,
        functools.partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn")),
    ],
)
def test_standard_executors(pool):
    inputs = [BLOB, (TRACES / "tiny-cnn.3720.blob").read_bytes(), BLOB]
    with pool(2) as executor:
        assert package.sweep(inputs, VARY, executor=executor).rows == package.sweep(inputs, VARY).rows


@pytest.mark.parametrize("absolute", [False, True])
def test_workers_need_none_of_the_files(tmp_path, monkeypatch, absolute):
    data = tmp_path / "data"
    (data / "chips").mkdir(parents=True)
    shutil.copy(BLOB, data / "net.blob")
    (data / "base.yaml").write_text("format: 1\nextends: 4000\nddr: {bandwidth_gb_s: 7.123456789}\n")
    (data / "chips/mine.yaml").write_text("format: 1\nextends: ../base.yaml\nfabric: {clock_mhz: 700}\n")
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    folder = data if absolute else "../data"
    sweep = functools.partial(package.sweep, f"{folder}/net.blob", VARY, config=f"{folder}/chips/mine.yaml")

    expected = sweep()
    executor = Elsewhere(data)
    assert sweep(executor=executor, points_per_task=3).rows == expected.rows
    assert executor.tasks == 3
    assert expected.rows[-1]["ddr_bandwidth_gb_s"] == 7.123456789


def test_a_models_context_binary_goes_with_it(tmp_path):
    node = onnx.helper.make_node(
        "EPContext", [], [], embed_mode=0, ep_cache_context="net.bin", source="OpenVINOExecutionProvider"
    )
    model = tmp_path / "net.onnx"
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph([node], "net", [], [])), model)
    shutil.copy(BLOB, tmp_path / "net.bin")
    expected = package.sweep(model, VARY).rows
    assert package.sweep(model, VARY, executor=Elsewhere(tmp_path)).rows == expected


def test_a_large_blob_is_not_sent_for_each_point(corpus, tmp_path):
    blob = corpus / "nets/resnet18-int8/4000.blob"
    executor = Elsewhere(tmp_path)
    assert len(package.sweep(blob, VARY, executor=executor).rows) == 8
    assert executor.tasks == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": {"dpu.clok_mhz": [1]}}, "dpu.clock_mhz"),
        ({"vary": {"tiles": []}}, "tiles"),
        ({"csv": "rows.csv"}, "writes no files"),
        ({"points_per_task": 0}, "points_per_task"),
    ],
)
def test_bad_input_is_refused_before_any_task(tmp_path, options, message):
    executor = Elsewhere(tmp_path)
    with pytest.raises(package.BadInput, match=message):
        package.sweep(BLOB, executor=executor, **options)
    assert executor.tasks == 0


def test_dask_cluster_that_loses_a_worker(tmp_path):
    import distributed

    victim = tmp_path / "victim"

    def die_once(function, *arguments):
        """The first worker to finish a task is killed before it can answer."""
        result = function(*arguments)
        try:
            victim.symlink_to(str(os.getpid()))
        except FileExistsError:
            return result
        os.kill(os.getpid(), signal.SIGKILL)

    class Unlucky(Executor):
        def submit(self, function, *arguments):
            return client.get_executor().submit(die_once, function, *arguments)

    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = set(client.run(os.getpid).values())
        rows = package.sweep(BLOB, VARY, executor=Unlucky()).rows
        assert workers - set(client.run(os.getpid).values()) == {int(os.readlink(victim))}
    assert rows == package.sweep(BLOB, VARY).rows


def test_the_examples_of_the_manual_run(monkeypatch):
    monkeypatch.chdir(TRACES.parent)
    names = {}
    for example in re.findall(
        r"```python\n(.*?)```", (TRACES.parent / "docs/how-to/python.md").read_text(), re.DOTALL
    ):
        exec(example, names)
    assert len(names["table"]) == 20
