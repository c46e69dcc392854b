"""Seeded random graphs, on random chips, with random passes switched."""

import random
import re

import numpy as np
import pytest
from onnx_cases import succeeds, worst_error, write_case
from onnxruntime.quantization import QuantType

WIDTHS = (3, 8, 16, 24, 32, 40, 64, 100, 128, 272)


class RandomGraph:
    """Each step takes an image with its channels, height and width, and gives another."""

    def __init__(self, g, dice):
        self.g, self.dice = g, dice
        channels = dice.choice(WIDTHS[:7])
        self.images = []
        image = self.start(channels, dice.randint(4, 72), dice.randint(4, 72))
        steps = self.steps()
        for _ in range(dice.randint(1, 8)):
            image = dice.choice(steps)(*image)
            self.images.append(image[0])
        g.output("last", image[0])
        if len(self.images) > 1 and dice.random() < 0.3:
            g.output("inner", dice.choice(self.images[:-1]))

    def steps(self):
        steps = [self.conv] * 4 + [self.depthwise, self.pool, self.residual, self.residual, self.concat]
        return [
            *steps,
            self.activation,
            self.batch_norm,
            self.gate,
            self.transpose,
            self.crop,
            self.token_mixer,
        ]

    def start(self, *size):
        return self.g.input((1, *size)), *size

    def conv(self, x, channels, height, width, groups=1):
        kernel, stride = self.dice.choice((1, 1, 3, 3, 5)), self.dice.choice((1, 1, 2))
        kernel = min(kernel, 3) if channels > 128 else kernel  # 16 filters must fit the smallest CMX
        outputs = channels if groups > 1 else self.dice.choice(WIDTHS)
        y = self.g.conv(x, channels, outputs, kernel, stride, groups)
        y = self.g.Relu(y) if self.dice.random() < 0.5 else y
        return y, outputs, (height - 1) // stride + 1, (width - 1) // stride + 1

    def depthwise(self, x, channels, *size):
        return self.conv(x, channels, *size, groups=channels)

    def pool(self, x, channels, height, width):
        pool = self.dice.choice((self.g.MaxPool, self.g.AveragePool))
        y = pool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        return y, channels, (height + 1) // 2, (width + 1) // 2

    def residual(self, x, channels, *size):
        return (
            self.g.Add(x, self.g.conv(x, channels, channels, self.dice.choice((1, 3)), gain=0.7)),
            channels,
            *size,
        )

    def concat(self, x, channels, *size):
        more = self.dice.choice(WIDTHS[:7])
        parts = self.dice.sample([x, self.g.conv(x, channels, more, 3)], 2)
        return self.g.Concat(*parts, axis=1), channels + more, *size

    def activation(self, x, *size):
        g = self.g
        choices = (g.Relu, g.LeakyRelu, g.Tanh, g.HardSwish, g.Gelu, g.silu, lambda x: g.Clip(x, -1.0, 2.0))
        return self.dice.choice(choices)(x), *size

    def batch_norm(self, x, channels, *size):
        return self.g.batch_norm(x, channels), channels, *size

    def gate(self, x, channels, *size):
        g = self.g
        return g.Mul(x, g.Sigmoid(g.conv(g.GlobalAveragePool(x), channels, channels))), channels, *size

    def transpose(self, x, *size):
        order = self.dice.sample(range(3), 3)
        return self.g.Transpose(x, perm=[0, *(axis + 1 for axis in order)]), *(size[axis] for axis in order)

    def crop(self, x, *size):
        starts = [self.dice.randint(0, length // 3) for length in size]
        return self.g.Slice(x, starts, list(size), [1, 2, 3]), *map(int, np.subtract(size, starts))

    def token_mixer(self, x, channels, *size):
        g, outputs = self.g, self.dice.choice(WIDTHS[2:])
        tokens = g.layer_norm(g.linear(g.Transpose(x, perm=[0, 2, 3, 1]), channels, outputs), outputs)
        return g.Transpose(tokens, perm=[0, 3, 1, 2]), outputs, *size


@pytest.fixture(scope="module")
def switches(vpu_sim):
    """For each pass, the option that turns it from its default."""
    passes = re.findall(
        r"^(\S+) +L\d +(on|off) ", succeeds(vpu_sim("compile", "--list-passes")), re.MULTILINE
    )
    assert passes
    return [f"--{'disable' if default == 'on' else 'enable'}={name}" for name, default in passes]


@pytest.mark.parametrize(
    "seed", [*range(150), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(150, 1500))]
)
def test_random_graph_matches_onnx_runtime(vpu_sim, switches, tmp_path, seed):
    dice = random.Random(seed)
    quantised = seed % 3 == 2
    quantiser = {
        "per_channel": dice.random() < 0.5,
        "activation_type": dice.choice((QuantType.QUInt8, QuantType.QInt8)),
    }
    case = write_case(lambda g: RandomGraph(g, dice), tmp_path, quantised, **quantiser)
    chip = [
        f"--set=tiles={dice.randint(1, 6)}",
        f"--set=cmx.size_kib={dice.choice((256, 384, 512, 1000, 1536, 2048))}",
        f"--set=barrier.per_tile={dice.choice((1, 2, 4, 16, 32))}",
    ]
    options = [f"--management={dice.choice(('partial', 'full'))}"]
    share = dice.choice((0, 0.2, 0.5))
    options += [switch for switch in switches if random.Random(f"{seed}{switch}").random() < share]
    # Rounding to fp16 tips some values over to the next integer, and later quantisers pass that on. A graph
    # that amplifies such steps amplifies those of quantising at all, and two independent roundings differ by
    # the root of two times the error of one.
    tolerance = max(3e-2, 2**0.5 * case.quantisation_error) if quantised else 3e-3
    assert worst_error(vpu_sim, case, options, chip) <= tolerance, " ".join([*options, *chip])
