"""ONNX Runtime's GroupQueryAttention, which keeps its keys and values in a cache of fixed size."""

import numpy as np
from onnx_operator import from_onnx
from random_operators import real

from kernel_cases import emits

ATTEND = from_onnx("GroupQueryAttention", 3, "com.microsoft")
CACHE_LENGTH, HEADS, KEY_HEADS, WIDTH = 512, 4, 2, 32
OPTIONAL = "cosines", "sines", "positions", "bias", "sink", "key_scale", "value_scale"


def attend_with_cache(g, new, past, inputs=None, **attributes):
    fresh = [g.input([1, new, heads * WIDTH]) for heads in (HEADS, KEY_HEADS, KEY_HEADS)]
    shape, inputs = [1, KEY_HEADS, CACHE_LENGTH, WIDTH], inputs or {}
    is_quantised = "key_scale" in inputs
    caches = [g.input(g.random.integers(-128, 128, shape, np.int8) if is_quantised else shape) for _ in "kv"]
    lengths = g.input(np.int32([past + new - 1])), np.array(CACHE_LENGTH, np.int32)
    optional = [inputs.get(name) for name in OPTIONAL]
    settings = {"num_heads": HEADS, "kv_num_heads": KEY_HEADS} | attributes
    return g.apply_all(ATTEND, *fresh, *caches, *lengths, *optional, **settings)


def rotations(g):
    angles = g.uniform([CACHE_LENGTH, WIDTH // 2], -3, 3)
    return {"cosines": real(np.cos(angles)), "sines": real(np.sin(angles))}


def scales(g, count):
    return {name: real(0.5 ** g.random.integers(4, 7, count)) for name in ("key_scale", "value_scale")}


@emits("attention_dma_flash rope_pairwise", on="5020 5010", quick=1)
def prompt(g):
    return attend_with_cache(g, 32, 100, rotations(g), do_rotary=1)


@emits("attention_dma_flash_tsl1 rope_pairwise_ilv", on="5010 5020")
@emits("attention_dma_flash_tsl1", on="4000", parameters="optimization-level=3")
def next_token(g):
    return attend_with_cache(g, 1, 300, rotations(g), do_rotary=1, rotary_interleaved=1)


@emits("attention_dma_flash_tsl8", on="5010")
def guessed_tokens(g):
    return attend_with_cache(g, 8, 41, scale=0.1)


@emits("attention_dma_flash", on="5010")
def windows_sinks_and_biases(g):
    return [
        *attend_with_cache(g, 32, 70, local_window_size=20),
        *attend_with_cache(g, 32, 3, smooth_softmax=1),
        *attend_with_cache(g, 32, 0, {"sink": g.input([HEADS])}),
        *attend_with_cache(g, 32, 70, {"bias": g.input([1, HEADS, 32, CACHE_LENGTH])}),
    ]


@emits("attention_dma_flash", on="5010")
def sliding_cache(g):
    return [
        *attend_with_cache(g, 32, 70, local_window_size=200, sliding_window_cache=1),
        *attend_with_cache(g, 1, 900, local_window_size=200, sliding_window_cache=1),
    ]


@emits("attention_dma_flash", on="5010")
def quantised_cache(g):
    def quantised(kind, count):
        return attend_with_cache(
            g, 32, 70, scales(g, count), kv_cache_bit_width=8, k_quant_type=kind, v_quant_type=kind
        )

    return quantised("PER_TENSOR", 1) + quantised("PER_CHANNEL", KEY_HEADS * WIDTH)
