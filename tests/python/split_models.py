"""Models with operators that the NPU lacks, and ONNX Runtime's outputs for them."""

import numpy as np
import onnxruntime
from onnx import parser
from onnx_graph import Graph

import vpu_sim

IMAGE = (1, 16, 8, 8)


def unsupported(g, x):
    return g.Shrink(x, lambd=0.25, bias=0.25)


def mixed_network():
    """`Shrink` lies in its middle, and `Hardmax` on a side branch that rejoins."""
    g = Graph()
    x = g.Relu(g.conv(g.input((1, 3, 16, 16)), 3, 16, 3))
    side = g.Hardmax(g.input((1, 16, 16, 16)), axis=1)
    y = g.Relu(g.conv(unsupported(g, g.conv(x, 16, 16, 3)), 16, 16, 3))
    g.classify(g.conv(g.Add(y, side), 16, 32, 3), 32)
    g.output("features", y)
    return g


def reference(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return dict(
        zip([output.name for output in session.get_outputs()], session.run(None, inputs), strict=True)
    )


def assert_same(outputs, expected, tolerance=3e-3):
    assert list(outputs) == list(expected)
    for name, wanted in expected.items():
        got = outputs[name]
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), name
        if wanted.dtype.kind == "f":
            assert np.linalg.norm(got - wanted) <= tolerance * np.linalg.norm(wanted), name
        else:
            assert np.array_equal(got, wanted), name


def compiled(g, model=None, tolerance=3e-3, **keywords):
    model = model or g.model()
    package = vpu_sim.compile(model, **keywords)
    assert_same(package.run(g.inputs), reference(model, g.inputs), tolerance)
    return package


def devices(package):
    return [part["device"] for part in package.parts]


def cpu_types(package):
    return sorted(node["type"] for node in package.nodes if node["device"] == "cpu" and node["runs"])


def conv(g, x):
    return g.conv(x, 16, 16, 3)


def looping(trips='""', start="one"):
    """It doubles `start`, without end unless `trips` is `few`."""
    return parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 18]>
        model (float[4] x) => (float[] y)
        <bool yes = {{1}}, float[4] one = {{1, 1, 1, 1}}, int64 few = {{3}}> {{
            last = Loop({trips}, yes, {start})
            <body = body (int64 i, bool on, float[4] v) => (bool more, float[4] next) {{
                more = Identity(on)
                next = Add(v, v)
            }}>
            total = ReduceSum(last)
            y = Add(x, total)
        }}""")
