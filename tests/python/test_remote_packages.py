"""Packages on a server, where a job is also a Python child and forked workers."""

import json

import numpy as np
import onnx
import pytest
from onnx_graph import Graph
from serving import ENDLESS, eventually, is_gone
from split_models import assert_same, mixed_network, reference

import vpu_sim
from vpu_sim._package_file import pack, read_manifest


def test_a_saved_package_gives_onnx_runtimes_outputs_through_a_server(serve, tmp_path):
    g, server, path = mixed_network(), serve(), tmp_path / "mixed.vpkg"
    vpu_sim.compile(g.model()).save(path)
    outputs = vpu_sim.load(path, target=server.url).run(g.inputs)
    assert_same(outputs, reference(g.model(), g.inputs))

    files = {form: tmp_path / f"report.{form}" for form in ("csv", "html", "perfetto")}
    remote = vpu_sim.run(path, inputs=g.inputs, target=server.url, **files)
    local = vpu_sim.run(path, inputs=g.inputs)
    assert_same(remote.outputs, local.outputs, tolerance=0)
    assert (remote.latency_us, remote.json["package"]) == (local.latency_us, local.json["package"])
    written = b"".join(file.read_bytes() for file in files.values()) + json.dumps(remote.json).encode()
    assert b"vpu-sim-serve-" not in written
    assert server.status()["cache"]["uploads"] == 1 + len(g.inputs)

    with pytest.raises(vpu_sim.BadInput, match="--shape does not apply to a package"):
        vpu_sim.run(path, shapes={"x": [1]}, target=server.url)
    with pytest.raises(vpu_sim.BadInput, match=r"^<bytes>: .*corrupt"):
        vpu_sim.run(path.read_bytes()[:-1] + b"?", target=server.url)

    request = vpu_sim.exec_async(path, inputs=g.inputs, target=server.url, **ENDLESS)
    job = server.running_job("--jitter=1")
    family = eventually(lambda: len(children := job.children()) == 2 and children)
    request.cancel()
    eventually(lambda: all(map(is_gone, [job, *family])))


def test_a_package_keeps_its_token_for_its_own_server(serve):
    g, server, other = mixed_network(), serve("--token=sesame"), serve("--token=sesame")
    package = vpu_sim.load(bytes(vpu_sim.compile(g.model())), target=server.url, token="sesame")
    assert_same(package.run(g.inputs), reference(g.model(), g.inputs))
    with pytest.raises(vpu_sim.ServerError, match="a token is needed"):
        package.run(g.inputs, target=other.url)


def test_a_server_without_python_takes_the_blame(serve, monkeypatch):
    g, server = mixed_network(), serve(environment={"VPU_SIM_PYTHON": "/no/python"})
    package = vpu_sim.compile(g.model())
    with pytest.raises(vpu_sim.ServerError, match=r"500: the server failed the job: .*cannot be started"):
        package.run(g.inputs, target=server.url)
    monkeypatch.setenv("VPU_SIM_PYTHON", "/no/python")
    with pytest.raises(vpu_sim.BadInput, match="cannot be started"):
        package.run(g.inputs)


def test_a_cpu_part_cannot_read_the_servers_files(serve, tmp_path):
    g = Graph()
    g.output("y", g.CumSum(g.input((4,)), np.int64(0)))
    model = g.model()
    manifest = read_manifest(bytes(vpu_sim.compile(model, pin={"*": "cpu"})))
    (axis,) = model.graph.initializer
    onnx.external_data_helper.set_external_data(axis, "model.upload", length=8)  # the job's folder has it
    axis.ClearField("raw_data")
    with pytest.raises(vpu_sim.BadInput, match="names a file"):
        vpu_sim.run(pack(manifest, [model.SerializeToString()]), inputs=g.inputs, target=serve().url)


def test_tensors_may_have_names_that_look_like_paths_and_options(serve):
    g = Graph()
    g.inputs = {name: g.normal(4) for name in ("--json=../a=b", "/dev/null", "[a,b]")}
    g.output("../../y=/", g.CumSum(g.Sum(*g.inputs), np.int64(0)))
    outputs = vpu_sim.compile(g.model(), pin={"*": "cpu"}, target=serve().url).run(g.inputs)
    assert_same(outputs, reference(g.model(), g.inputs))
