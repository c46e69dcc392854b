"""What the compiler takes but the NPU would get wrong stays on the CPU, or is refused."""

import numpy as np
import pytest
from onnx import TensorProto
from onnx_graph import Graph
from split_models import IMAGE, compiled, conv, cpu_types, devices

import vpu_sim

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

LOWEST = np.finfo(np.float32).min


@pytest.mark.parametrize(
    "build",
    [
        lambda g, x: g.Div(g.Mul(x, 1e6), 3e5),
        lambda g, x: g.Relu(g.Add(x, 1e5)),
        lambda g, x: g.Where(g.input(g.normal(*IMAGE) > 0), x, -1e9),
        lambda g, x: g.Sqrt(g.Abs(g.MatMul(x, g.normal(8, 8) * 1e6))),
        lambda g, x: g.Pad(x, [0, 0, 1, 1] * 2, 1e7),
    ],
)
def test_constants_beyond_fp16_stay_on_the_cpu(build):
    g = Graph()
    g.output("y", build(g, conv(g, g.input(IMAGE))))
    package = compiled(g)
    assert package.placement["Conv0"] == "npu"
    assert any("too large for fp16" in reason for reason in package.reasons.values())


def test_a_pin_overrules_a_doubt():
    g = Graph()
    g.output("y", g.Div(conv(g, g.input(IMAGE)), 1e5))
    assert cpu_types(vpu_sim.compile(g.model()))[0] == "Div"
    assert devices(vpu_sim.compile(g.model(), pin={"Div1": "npu"})) == ["npu"]


@pytest.mark.parametrize(
    "masked",
    [
        lambda g, x, keep: g.Softmax(g.Add(x, g.Mul(g.Sub(1.0, keep), LOWEST))),
        lambda g, x, keep: g.Softmax(g.Sub(x, g.Mul(g.Sub(1.0, keep), 1e9))),
        lambda g, x, keep: g.Softmax(g.Where(g.Greater(keep, 0.5), x, -np.inf)),
        lambda g, x, keep: g.MaxPool(g.Pad(x, [0, 0, 1, 1] * 2, -np.inf), kernel_shape=[3, 3]),
        lambda g, x, keep: g.Clip(x, 0.0, -LOWEST),
    ],
)
def test_masks_and_bounds_stay_on_the_npu(masked):
    g = Graph()
    keep = g.input(np.array([1, 1, 1, 1, 1, 0, 0, 0], np.float32).reshape(1, 1, 1, 8))
    g.output("y", masked(g, conv(g, g.input(IMAGE)), keep))
    assert devices(compiled(g)) == ["npu"]


def test_the_sums_of_an_integer_product_are_scaled_on_the_cpu():
    g = Graph()
    codes = g.input(g.random.integers(128, 256, (64, 64), np.uint8))
    sums = g.MatMulInteger(codes, g.random.integers(0, 128, (64, 64), np.int8))
    g.output("y", g.linear(g.Mul(g.Cast(sums, to=TensorProto.FLOAT), 1e-5), 64, 64))
    assert cpu_types(compiled(g)) == ["Cast", "MatMulInteger", "Mul"]


@pytest.mark.parametrize(("training", "device"), [(True, "cpu"), (False, "npu")])
def test_dropout_drops_in_training_mode(training, device):
    g = Graph()
    g.output("y", g.Dropout(conv(g, g.input(IMAGE)), 0.5, np.array(training)))
    package = vpu_sim.compile(g.model())
    assert package.placement["Dropout1"] == device
    assert (np.mean(package.run(g.inputs)["y"] == 0) > 0.3) == training


@pytest.mark.parametrize("index", [50, -51])
def test_an_index_outside_its_table_is_refused(index):
    g = Graph()
    tokens = g.Reshape(g.Cast(g.input(np.array([[0, 49, -50, -1]])), to=TensorProto.INT32), [4])
    g.output("y", g.linear(g.Gather(g.normal(50, 16), tokens), 16, 16))
    package = compiled(g)
    assert devices(package) == ["npu"]
    with pytest.raises(vpu_sim.BadInput, match=f"table of 50 entries, and its element 2 is {index}"):
        package.run(np.array([[0, 1, index, 2]]))


def test_indices_that_are_changed_on_their_way_are_not_held_to_the_table():
    g = Graph()
    tokens = g.Sub(g.input(np.array([100, 149])), np.int64(100))
    g.output("y", g.Gather(g.normal(50, 16), tokens))
    assert "table_entries" not in compiled(g).inputs[0]


@pytest.mark.parametrize("device", ["npu", "cpu"])
@pytest.mark.parametrize(
    "resized",
    [
        lambda g, x: g.MaxPool(x, kernel_shape=[2, 2], strides=[3, 3], pads=[1] * 4, ceil_mode=1),
        lambda g, x: g.AveragePool(x, kernel_shape=[1, 1], strides=[2, 2], ceil_mode=1),
        lambda g, x: g.Resize(x, "", [1.0, 1.0, 0.7, 0.9]),
    ],
)
def test_sizes_are_rounded_as_onnx_runtime_rounds_them(resized, device):
    g = Graph()
    y = resized(g, conv(g, g.input((1, 16, 10, 10))))
    g.output("y", conv(g, y))
    model = g.model()
    del model.graph.value_info[:]
    model.graph.output[0].type.tensor_type.ClearField("shape")
    assert devices(compiled(g, model, pin={y.removesuffix("_0"): device}))[-1] == "npu"
