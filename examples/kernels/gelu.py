"""GELU on tensors in CMX, and on ones of any size in DDR, of which each core fetches its share in blocks."""

import math

from vpu_sim import dsl

BLOCK = 4096  # elements


@dsl.kernel("com.example.Gelu", cut="elements")
def gelu(x: dsl.Buffer, y: dsl.Buffer) -> None:
    """The usual approximation by tanh."""
    for part in dsl.vectors(x):
        v = x[part]
        y[part] = 0.5 * v * (1 + dsl.tanh(math.sqrt(2 / math.pi) * (v + 0.044715 * v * v * v)))


def own_share(tensor: dsl.Buffer) -> dsl.Buffer:
    flat = tensor.reshape(-1)
    return flat[len(flat) * dsl.core() // dsl.cores() : len(flat) * (dsl.core() + 1) // dsl.cores()]


def block_of(share: dsl.Buffer, block: int) -> dsl.Buffer:
    return share[block * BLOCK : min((block + 1) * BLOCK, len(share))]


def fetch(room: dsl.Buffer, block: dsl.Buffer) -> None:
    dsl.copy(room[: len(block)], block)


@dsl.kernel("com.example.SingleBufferedGelu", cut="cores")
def single_buffered_gelu(x: dsl.Buffer, y: dsl.Buffer) -> None:
    x, y = own_share(x), own_share(y)
    given, made = dsl.scratch(BLOCK), dsl.scratch(BLOCK)
    for block in range(math.ceil(len(x) / BLOCK)):
        count = len(block_of(x, block))
        fetch(given, block_of(x, block))
        dsl.wait()
        gelu(given[:count], made[:count])
        dsl.copy(block_of(y, block), made[:count])
    dsl.wait()


@dsl.kernel("com.example.DoubleBufferedGelu", cut="cores")
def double_buffered_gelu(x: dsl.Buffer, y: dsl.Buffer) -> None:
    """While it works on a block, the next one arrives and the one before leaves."""
    x, y = own_share(x), own_share(y)
    given, made = dsl.scratch((2, BLOCK)), dsl.scratch((2, BLOCK))
    blocks = math.ceil(len(x) / BLOCK)
    fetch(given[0], block_of(x, 0))
    for block in range(blocks):
        side, count = block % 2, len(block_of(x, block))
        if block + 1 < blocks:
            fetch(given[1 - side], block_of(x, block + 1))
        dsl.wait(given[side], made[side])
        gelu(given[side, :count], made[side, :count])
        dsl.copy(block_of(y, block), made[side, :count])
    dsl.wait()
