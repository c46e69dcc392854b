"""Kernels in the DSL as nodes of a model, from the compiler through to the traces."""

import json

import numpy as np
import pytest
from custom_models import CustomGraph, in_half
from kernel_examples import EXAMPLES, assert_gelu, assert_mvn, assert_softmax, example, gelu, normal

import vpu_sim as package
from vpu_sim import dsl


def example_node(graph, name, *operands, **attributes):
    example(name)
    result = graph.custom(name, *operands, **attributes)
    graph.nodes[-1].domain = "com.example"
    return result


def one_node(folder, name, x, *options):
    graph = CustomGraph()
    return graph.blob(folder, *options, y=example_node(graph, name, graph.input(x)))


def custom_layer(layers):
    (layer,) = [layer for layer in layers if "." in layer["type"]]
    return layer


def test_the_examples_match_numpy_in_a_model(tmp_path):
    graph, x, gains = CustomGraph(), normal(2, 9, 77), normal(77, seed=1)
    given = graph.input(x)
    blob = graph.blob(
        tmp_path,
        product=example_node(graph, "Multiply", given, graph.input(gains)),
        gelu=example_node(graph, "Gelu", given),
        softmax=example_node(graph, "Softmax", given),
        mvn=example_node(graph, "Mvn", given, epsilon=0.25),
        streamed=example_node(graph, "SingleBufferedGelu", given),
    )
    assert package.check(blob).ok
    outputs = package.run(blob, inputs=graph.inputs).outputs
    np.testing.assert_array_equal(outputs["product"], in_half(x * gains))
    assert_gelu(outputs["gelu"], x)
    assert_softmax(outputs["softmax"], x)
    assert_mvn(outputs["mvn"], x, 0.25)
    np.testing.assert_array_equal(outputs["streamed"], outputs["gelu"])


@pytest.mark.parametrize("options", [("--config", "5020"), ("--config", "5010", "--management", "partial")])
def test_a_kernel_in_ddr_works_between_layers_in_cmx(tmp_path, options):
    graph, x = CustomGraph(), normal(1, 24, 9, 7)
    first = example_node(graph, "DoubleBufferedGelu", graph.Relu(graph.Neg(graph.input(x))))
    second = example_node(graph, "DoubleBufferedGelu", first)
    blob = graph.blob(tmp_path, *options, y=graph.Add(second, first))
    assert package.check(blob).ok
    once = gelu(np.maximum(-x, 0))
    np.testing.assert_allclose(
        package.run(blob, inputs=x).outputs["y"], gelu(once) + once, rtol=4e-3, atol=1e-3
    )


def test_a_tensor_too_large_for_cmx_streams_through_it(tmp_path):
    x = normal(1009, 1021).astype(np.float16)
    blob = one_node(tmp_path, "DoubleBufferedGelu", x, "--config", "5010")
    result = package.run(blob, inputs=x, set={"energy.ddr_byte_pj": 1, "cmx.conflict_cycles": 0})
    assert_gelu(result.outputs["y"], x.astype(np.float32))
    layer = custom_layer(result.layers)
    assert layer["counts"]["shave"] == 6
    assert layer["ddr_bytes"] >= 2 * x.nbytes
    assert result.json["energy_uj"]["ddr"] * 1e6 == pytest.approx(
        sum(each["ddr_bytes"] for each in result.layers)
    )
    alone = example("DoubleBufferedGelu").run(x, config="5010", values=False)
    assert layer["shave_us"] / 6 == pytest.approx(alone.time_us, rel=1e-3)


def test_reports_say_what_bounds_it(vpu_sim, tmp_path):
    graph = CustomGraph()
    model = graph.save(tmp_path, y=example_node(graph, "Gelu", graph.input(normal(64, 1024))))
    operators = [f"--operators={file}" for file in EXAMPLES.glob("*.py")]
    assert vpu_sim("compile", model, "-o", tmp_path / "blob", *operators).returncode == 0
    files = [part for kind in ("json", "html", "perfetto", "csv") for part in (f"--{kind}", tmp_path / kind)]
    table = vpu_sim("run", tmp_path / "blob", *operators, *files).stdout
    report = json.loads((tmp_path / "json").read_text())
    bound = example("Gelu").run(normal(1024)).bound
    assert bound == "vector unit at gelu.py:15"
    assert custom_layer(report["layers"])["bound"] == f"SHAVE: {bound}"
    assert report["assumed_us"]["custom_formulas"] == 0 < report["assumed_us"]["default_shave_costs"]
    assert "timed by the table shave.core: com.example.Gelu" in table
    for text in (table.encode(), *((tmp_path / kind).read_bytes() for kind in ("html", "perfetto", "csv"))):
        assert bound.encode() in text
        assert b"cost formula" not in text


def test_a_sweep_varies_the_table(tmp_path):
    blob = one_node(tmp_path, "Gelu", normal(256, 1024))
    swept = package.sweep(blob, vary={"shave.core.vector.slots": [1, 2, 3]})
    times = [row["device_us"] for row in swept.rows]
    assert times[0] > times[1] > times[2]
    assert times[2] == pytest.approx(package.run(blob, set={"shave.core.vector.slots": 3}).latency_us.device)


def test_a_package_runs_a_kernel_beside_the_cpu(tmp_path):
    graph, x = CustomGraph(), normal(8, 40)
    model = graph.save(
        tmp_path,
        y=graph.Det(
            graph.Reshape(example_node(graph, "DoubleBufferedGelu", graph.input(x)), np.int64([80, 2, 2]))
        ),
    )
    outputs = package.compile(model).run(graph.inputs)
    np.testing.assert_allclose(outputs["y"], np.linalg.det(gelu(x).reshape(80, 2, 2)), rtol=5e-3, atol=1e-2)


def with_scratch(elements, cut="rows"):
    @dsl.kernel("test.Op", cut=cut)
    def reverse(x, y):
        room = dsl.scratch(elements)
        for row in range(len(x)):
            for i in range(x.shape[1]):
                room[i] = x[row, i]
            for i in range(x.shape[1]):
                y[row, i] = room[x.shape[1] - 1 - i]


def test_a_blob_sets_scratch_aside_and_holds_its_kernel_to_that(tmp_path):
    graph, x = CustomGraph(), normal(30, 20)
    y = graph.custom("Op", graph.input(x))
    with_scratch(300_000)
    blob = graph.blob(tmp_path, y=y)
    np.testing.assert_array_equal(package.run(blob, inputs=x).outputs["y"], x[:, ::-1])
    with pytest.raises(package.BadInput, match="of a tile's CMX"):
        package.run(blob, set={"cmx.size_kib": 1024})

    for elements, cut, message in [
        (19, "rows", r"test_dsl_models.py:\d+: index 19 is out of bounds"),
        (310_000, "rows", r"test_dsl_models.py:\d+: .* set aside when it was compiled"),
        (20, "cores", "compiled for another cut of test.Op"),
    ]:
        with_scratch(elements, cut)
        with pytest.raises(package.BadInput, match=message):
            package.run(blob)

    with_scratch(400_000)
    with pytest.raises(package.BadInput, match=r"test_dsl_models.py:\d+: this makes 800000 bytes of scratch"):
        graph.blob(tmp_path)
