"""Graphs whose tensors exceed CMX, so that groups of their layers run band by band."""

import random

import fresh_networks as fresh
import numpy as np
import pytest
from onnx import TensorProto
from onnx_cases import compile_case, worst_error, write_case
from test_random_graphs import RandomGraph


class SpillingGraph(RandomGraph):
    """With more of what bands must line up: moves, branches, reductions and computed weights."""

    def steps(self):
        more = [self.resize, self.halves, self.dilated, self.centred, self.pad, self.attention, self.signal]
        return [
            *super().steps(),
            *more,
            *more,
            self.activation,
            self.narrow,
            self.embedding,
            self.pad_channels,
        ]

    def resize(self, x, channels, height, width):
        factor = self.dice.choice((2, 2, 3, 4, 1.5, 0.5)) if height * width * channels < 60_000 else 0.5
        size = [max(int(side * factor), 2) for side in (height, width)]
        modes = [("linear", where) for where in ("half_pixel", "align_corners", "asymmetric")]
        mode, where = self.dice.choice(
            modes + [("nearest", "half_pixel")] * isinstance(factor, int) * (min(height, width) > 1)
        )
        y = self.g.Resize(x, "", "", [1, channels, *size], mode=mode, coordinate_transformation_mode=where)
        return self.dice.choice((self.depthwise, lambda *image: image))(y, channels, *size)

    def halves(self, x, channels, *size):
        g, half = self.g, self.dice.choice((8, 16, 32, 40))
        left, right = g.Split(g.silu(g.conv(x, channels, 2 * half)), [half, half], axis=1, results=2)
        last = g.Add(right, g.silu(g.conv(right, half, half, 3)))
        return g.Concat(left, right, last, g.conv(left, half, 16), axis=1), 3 * half + 16, *size

    def dilated(self, x, channels, *size):
        step, weights = (
            self.dice.choice((2, 3)),
            self.g.normal(32, channels, 3, 3, deviation=(9 * channels) ** -0.5),
        )
        return self.g.Conv(x, weights, dilations=[step] * 2, pads=[step] * 4), 32, *size

    def centred(self, x, *size):
        axes = self.dice.choice(([1], [2], [3], [2, 3]))
        reduce, factor = self.dice.choice(
            ((self.g.ReduceMean, 0.5), (self.g.ReduceMax, 0.2), (self.g.ReduceSum, 1e-3))
        )
        return self.g.Sub(x, self.g.Mul(reduce(x, axes), factor)), *size

    def pad(self, x, channels, height, width):
        pads = [self.dice.randint(0, min(height, width, 4) - 1) for _ in range(4)]
        y = self.g.Pad(
            x, [0, 0, *pads[:2], 0, 0, *pads[2:]], mode=self.dice.choice(("constant", "edge", "reflect"))
        )
        return y, channels, height + pads[0] + pads[2], width + pads[1] + pads[3]

    def pad_channels(self, x, channels, *size):
        before, after = self.dice.choice(((16, 0), (0, 16), (16, 16)))
        x = self.dice.choice((self.g.Identity, self.g.Tanh))(self.g.conv(x, channels, 16))
        return self.g.Pad(x, [0, before, 0, 0, 0, after, 0, 0]), before + 16 + after, *size

    def attention(self, x, channels, height, width):
        if height * width > 1200:
            return self.pool(x, channels, height, width)
        g, heads, tokens = self.g, self.dice.randint(1, 3), height * width
        features = heads * self.dice.choice((16, 24, 32))
        y = g.layer_norm(
            g.Transpose(g.Reshape(g.conv(x, channels, features), [1, features, -1]), perm=[0, 2, 1]), features
        )
        mask = self.dice.choice((lambda scores: scores, lambda scores: g.Add(scores, g.normal(tokens))))
        y = g.Add(y, fresh.attention(g, y, [1, tokens, features], heads, mask))
        return (
            g.Reshape(g.Transpose(y, perm=[0, 2, 1]), [1, features, height, width]),
            features,
            height,
            width,
        )

    def signal(self, x, channels, *size):
        g = self.g
        y = g.Reshape(x, [1, channels, -1])
        for inputs in (channels, 48):
            y = g.Gelu(g.Conv(y, g.normal(48, inputs, 5, deviation=(3 * inputs) ** -0.5), pads=[2, 2]))
        return g.Reshape(y, [1, 48, *size]), 48, *size

    def narrow(self, x, channels, *size):
        g, most = self.g, self.dice.choice((8, 128))
        steps = np.float32(g.random.uniform(1, 2, 40) / most / channels**0.5)
        weights = g.DequantizeLinear(
            g.random.integers(-most, most, (40, channels, 1, 1), np.int8), steps, axis=0
        )
        return self.dice.choice((g.Relu, g.LeakyRelu, g.Identity))(g.Conv(x, weights)), 40, *size

    def embedding(self, x, channels, *size):
        g = self.g
        rows = g.Gather(g.normal(300, channels), g.input(g.random.integers(-300, 300, (1, *size))))
        return g.Add(x, g.Transpose(rows, perm=[0, 3, 1, 2])), channels, *size


@pytest.mark.parametrize(
    "seed", [*range(60), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(60, 800))]
)
def test_spilling_graph_matches_onnx_runtime(vpu_sim, tmp_path, seed):
    dice = random.Random(f"bands {seed}")
    case = write_case(lambda g: SpillingGraph(g, dice), tmp_path)
    chip = [
        f"--config={dice.choice(('4000', '5010'))}",
        f"--set=tiles={dice.choice((1, 1, 2, 3, 4, 7))}",
        f"--set=cmx.size_kib={dice.choice((320, 384, 512))}",
    ]
    assert worst_error(vpu_sim, case, ["--disable=try-smaller-chips"], chip) <= 3e-3, " ".join(chip)


@pytest.mark.parametrize("index", [300, -301, 2**40])
def test_index_outside_an_embedding_is_refused(vpu_sim, tmp_path, index):
    case = write_case(lambda g: g.output("y", g.Gather(g.normal(300, 32), g.input(np.arange(4)))), tmp_path)
    np.save(case.inputs["input0"], np.array([0, 299, index, -300]))
    result = vpu_sim("run", compile_case(vpu_sim, case), "--input", case.inputs["input0"])
    assert result.returncode == 2
    assert str(index) in result.stderr


@pytest.mark.parametrize("dtype", [np.int8, np.float16])
@pytest.mark.parametrize(("rows", "inner", "columns"), [(1, 2048, 1024), (70, 96, 50), (300, 40, 64)])
def test_weights_that_are_an_input(vpu_sim, tmp_path, dtype, rows, inner, columns):
    def product(g):
        weights = g.Cast(
            g.input(g.random.integers(-128, 128, (columns, inner)).astype(dtype)), to=TensorProto.FLOAT
        )
        g.output("y", g.MatMul(g.input((rows, inner)), g.Transpose(weights)))

    assert worst_error(vpu_sim, write_case(product, tmp_path)) <= 1e-3


@pytest.mark.parametrize("platform", ["4000", "5010"])
def test_quantised_gate(vpu_sim, tmp_path, platform):
    def layers(g):
        g.output("y", g.conv(g.silu(g.conv(g.input((1, 24, 40, 40)), 24, 40, 3)), 40, 16))

    case = write_case(layers, tmp_path, quantised=True)
    assert worst_error(vpu_sim, case, chip=[f"--config={platform}"]) <= case.quantisation_error / 2
