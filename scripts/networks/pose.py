"""RTMPose: a CSPNeXt backbone, and a head that picks a column and a row for each key point."""

from torch import Tensor
from torch.nn import functional

from networks.layers import Network, biases, concat, conv, depth, image, linear, scales


def conv_silu(x: Tensor, *sizes: int, groups: int = 1) -> Tensor:
    return functional.silu(conv(x, *sizes, groups=groups))


def stage(x: Tensor, blocks: int, is_last: bool) -> Tensor:
    half = depth(x)
    x = conv_silu(x, 2 * half, 3, 2)
    if is_last:
        x = conv_silu(x, half, 1)
        pools = [functional.max_pool2d(x, kernel, 1, kernel // 2) for kernel in (5, 9, 13)]
        x = conv_silu(concat(x, *pools), 2 * half, 1)
    bypass, main = conv_silu(x, half, 1), conv_silu(x, half, 1)
    for _ in range(blocks):
        y = conv_silu(conv_silu(conv_silu(main, half), half, 5, groups=half), half, 1)
        main = y if is_last else y + main
    x = concat(main, bypass)
    attention = functional.hardsigmoid(conv(functional.adaptive_avg_pool2d(x, 1), 2 * half, 1))
    return conv_silu(x * attention, 2 * half, 1)


def scale_norm(x: Tensor) -> Tensor:
    small = x * (1 / 64)
    length = (small * small).sum(-1, keepdim=True).add(1e-12).sqrt()
    return x / (length * (64 / int(x.shape[-1]) ** 0.5)).clamp(min=1e-5) * scales(1)


def gated_attention(x: Tensor) -> Tensor:
    """With sums of products in place of MatMul, as the zoo has it."""
    gate, value, shared = functional.silu(linear(scale_norm(x), 1152, bias=False)).split([512, 512, 128], 2)
    query, key = (shared[:, :, None] * scales(1, 1, 2, 128) + biases(2, 128)).unbind(2)
    scores = functional.relu((query[:, :, None] * key[:, None]).sum(-1) / 128**0.5).square()
    return x * scales(256) + linear(gate * (scores[..., None] * value[:, None]).sum(2), 256, bias=False)


def rtmpose(height: int, width: int, stem: int, stages: tuple[int, ...], points: int) -> Network:
    def forward(x: Tensor) -> tuple[Tensor, Tensor]:
        x = conv_silu(conv_silu(conv_silu(x, stem // 2, 3, 2), stem // 2), stem)
        for number, blocks in enumerate(stages, 1):
            x = stage(x, blocks, is_last=number == len(stages))
        x = gated_attention(linear(scale_norm(conv(x, points, 7).flatten(2)), 256, bias=False))
        return linear(x, 2 * width, bias=False), linear(x, 2 * height, bias=False)

    return Network(forward, image(height, width))


def rtmpose_s() -> Network:
    return rtmpose(256, 192, stem=32, stages=(1, 2, 2, 1), points=17)


def rtmpose_m_face() -> Network:
    return rtmpose(256, 256, stem=48, stages=(2, 4, 4, 2), points=98)
