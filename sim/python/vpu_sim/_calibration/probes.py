"""The networks that `calibrate` runs on a board.

Owners keep rows that name them, so a probe never changes: another graph takes another name.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import onnx

from .graph import Graph

# So many requests keep the chip busy while the host stalls for some milliseconds.
QUEUE = 32


def repeated(graph: Graph, shape: tuple[int, ...], times: int, layer: Callable[[str], str]) -> None:
    x = graph.input(shape)
    for _ in range(times):
        x = layer(x)
    graph.output("y", x)


def tensors(graph: Graph, count: int) -> None:
    for number in range(count):
        graph.output(f"y{number}", graph.Relu(graph.input((1, 16, 1, 1))))


def large_input(graph: Graph) -> None:
    graph.output("y", graph.Relu(graph.Slice(graph.input((1, 4096, 2048)), [0], [1], [1])))


def weights(graph: Graph) -> None:
    repeated(graph, (1, 2048), 6, lambda x: graph.linear(x, 2048, 2048, bias=False))


def stream(graph: Graph) -> None:
    shape = (1, 64, 256, 256)
    graph.output("y", graph.Add(graph.input(shape), graph.input(shape)))


def strides(graph: Graph) -> None:
    graph.output("y", graph.Slice(graph.input((1, 64, 2048, 8)), [0], [4], [3]))


def shuffles(graph: Graph) -> None:
    def layer(x: str) -> str:
        return str(graph.conv(graph.DepthToSpace(x, blocksize=2), 4, 16, 2, 2, pad=0, gain=1))

    repeated(graph, (1, 16, 64, 64), 60, layer)


def convolutions(graph: Graph, layers: int) -> None:
    """Without ReLU, so that the time does not depend on the values."""
    repeated(graph, (1, 128, 48, 48), layers, lambda x: graph.conv(x, 128, 128, 3, gain=1))


def small_layers(graph: Graph) -> None:
    repeated(graph, (1, 32, 8, 8), 200, lambda x: graph.conv(x, 32, 32, 3, gain=1))


def activations(graph: Graph, rows: int, layers: int) -> None:
    repeated(graph, (1, 12, rows, 256), layers, graph.Gelu)


def softmaxes(graph: Graph) -> None:
    repeated(graph, (1, 12, 96, 256), 60, graph.Softmax)


def normalisations(graph: Graph) -> None:
    repeated(graph, (1, 12, 96, 256), 60, lambda x: graph.InstanceNormalization(x, np.ones(12), np.zeros(12)))


def maxima(graph: Graph) -> None:
    other = graph.input((1, 12, 64, 256))
    repeated(graph, (1, 12, 64, 256), 60, lambda x: graph.Max(x, other))


def reversals(graph: Graph) -> None:
    def layer(x: str) -> str:
        return str(graph.conv(graph.Slice(x, [-1], [-65], [3], [-1]), 16, 16, gain=1))

    repeated(graph, (1, 16, 64, 64), 40, layer)


def residual(graph: Graph) -> None:
    x, channels = graph.Relu(graph.conv(graph.input((1, 3, 224, 224)), 3, 32, 3, 2)), 32
    for _ in range(4):
        x, channels = graph.Relu(graph.conv(x, channels, 2 * channels, 3, 2)), 2 * channels
        inner = graph.Relu(graph.conv(x, channels, channels, 3))
        x = graph.Relu(graph.Add(x, graph.conv(inner, channels, channels, 3, gain=0.5)))
    graph.classify(x, channels)


def mobile(graph: Graph) -> None:
    x, channels = graph.conv(graph.input((1, 3, 256, 256)), 3, 16, 3, 2), 16
    for wider, stride in [(32, 2), (32, 1), (48, 2), (48, 1), (96, 2), (96, 1), (160, 2), (160, 1)]:
        inner = 6 * channels
        x = graph.HardSwish(graph.conv(x, channels, inner))
        x = graph.HardSwish(graph.conv(x, inner, inner, 3, stride, inner))
        x, channels = graph.conv(x, inner, wider), wider
    graph.classify(x, channels)


def encoder(graph: Graph) -> None:
    tokens, heads, width = 256, 6, 384

    def block(x: str) -> str:
        normal = graph.layer_norm(x, width)
        queries, keys, values = (
            graph.Transpose(
                graph.Reshape(graph.linear(normal, width, width), [1, tokens, heads, -1]), perm=order
            )
            for order in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
        )
        mixed = graph.MatMul(graph.Softmax(graph.Mul(graph.MatMul(queries, keys), 0.125)), values)
        joined = graph.Reshape(graph.Transpose(mixed, perm=[0, 2, 1, 3]), [1, tokens, width])
        x = graph.Add(x, graph.linear(joined, width, width))
        hidden = graph.Gelu(graph.linear(graph.layer_norm(x, width), width, 4 * width))
        return str(graph.Add(x, graph.linear(hidden, 4 * width, width)))

    repeated(graph, (1, tokens, width), 3, block)


def denoiser(graph: Graph) -> None:
    x = graph.Relu(graph.conv(graph.input((1, 3, 360, 640)), 3, 32, 3))
    for _ in range(2):
        x = graph.Relu(graph.conv(x, 32, 32, 3))
    graph.output("y", graph.conv(x, 32, 3, 3))


@dataclass(frozen=True)
class Probe:
    build: Callable[[Graph], None]
    requests: tuple[int, ...] = (1,)  # several hide the host's time, but for the job scheduler's
    is_held_out: bool = False

    def model(self) -> onnx.ModelProto:
        self.build(graph := Graph(np.float16))
        return graph.model()


PROBES = {
    "host": Probe(partial(tensors, count=1)),
    "host-tensors": Probe(partial(tensors, count=8)),
    "host-bytes": Probe(large_input),
    "ddr-weights": Probe(weights),
    "ddr-tensors": Probe(stream),
    "dma-strides": Probe(strides),
    "dma-cmx": Probe(shuffles),
    "small-layers": Probe(small_layers),
    "dpu-short": Probe(partial(convolutions, layers=4), requests=(1, QUEUE)),
    "dpu-long": Probe(partial(convolutions, layers=32), requests=(1, QUEUE)),
    "shave-calls": Probe(partial(activations, rows=1, layers=300)),
    "shave-activation": Probe(partial(activations, rows=96, layers=60)),
    "shave-eltwise": Probe(maxima),
    "shave-softmax": Probe(softmaxes),
    "shave-mvn": Probe(normalisations),
    "shave-scalar": Probe(reversals),
    "residual": Probe(residual, requests=(1, QUEUE), is_held_out=True),
    "mobile": Probe(mobile, is_held_out=True),
    "encoder": Probe(encoder, is_held_out=True),
    "denoiser": Probe(denoiser, is_held_out=True),
}
