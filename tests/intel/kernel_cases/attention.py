"""The compiler keeps attention whole for sizes that it lists, and where all heads share their keys."""

from dataclasses import replace

import numpy as np
import openvino as ov
from openvino import opset14 as ops
from openvino.utils.node_factory import NodeFactory
from random_operators import real

from kernel_cases import emits

LOWEST = np.finfo(np.float16).min


def tensors(g, heads, queries, keys, width=32, value_width=32, key_heads=1, batch=1):
    sizes = (heads, queries, width), (key_heads, keys, width), (key_heads, keys, value_width)
    return [g.input([batch, *size]) for size in sizes]


def mask_of(g, *shape):
    hidden = g.random.random(shape) < 0.3
    return g.input(real(np.where(hidden, LOWEST, g.normal(shape))))


def attend(g, *operands, **attributes):
    return g.apply(ops.scaled_dot_product_attention, *operands, **attributes)


def attend_in_steps(g, queries, keys, values, *addends):
    scores = g.apply(ops.multiply, g.apply(ops.matmul, queries, keys, False, True), real(0.3))
    for addend in addends:
        scores = g.apply(ops.add, scores, addend)
    return g.apply(ops.matmul, g.apply(ops.softmax, scores, -1), values, False, False)


@emits("attention attention_mask_aware", on="5020 5010", quick=True)
def attention(g):
    return [
        attend(g, *tensors(g, 4, 24, 32)),
        attend(g, *tensors(g, 3, 17, 45, 20, 40), mask_of(g, 1, 1, 17, 45)),
    ]


@emits("sdpa_extended", on="5010", release="2026.1.0")
@emits("attention", on="5010", release="2026.2.1")
@emits("attention_mask_aware", on="5010 5020")
def attention_in_other_forms(g):
    return [
        attend(g, *tensors(g, 6, 151, 151, key_heads=6), causal=True),
        attend(g, *tensors(g, 4, 75, 300, key_heads=4, batch=2)),
        attend(g, *tensors(g, 4, 300, 300, key_heads=4, batch=2), mask_of(g, 2, 1, 1, 300), real(0.4)),
        attend(g, *tensors(g, 4, 1, 64), mask_of(g, 1, 4, 1, 64)),
        attend_in_steps(
            g, *tensors(g, 6, 151, 151, key_heads=6), mask_of(g, 151, 151), g.input([1, 6, 151, 151])
        ),
        attend_in_steps(g, *tensors(g, 3, 16, 16, 16, 16)),
    ]


@emits("attention_sink", on="5010 5020")
def attention_with_a_sink(g):
    def sunk(*operands):
        return NodeFactory("opset13").create("ScaledDotProductAttention", operands, {"causal": False})

    scale = g.input(real([0.25]))
    operands = *tensors(g, 2, 1024, 45, key_heads=2), mask_of(g, 1, 1, 1024, 45), scale, g.input([1, 2, 1, 1])
    return g.apply(sunk, *operands)


@emits("attention_dma", on="5010", release="2026.4.1")
@emits("attention_dma", on="5010")
def attention_of_a_long_sequence(g):
    return attend(g, *tensors(g, 12, 3600, 3600, 16, 16, key_heads=12))


@emits("attention_dma", on="5010", NPU_COMPILATION_MODE="DefaultHW")
def attention_of_a_bounded_sequence(g):
    return attend(g, *(g.input([1, 2, 21, 32], {2: 64}) for _ in range(3)))


@emits("exp_stabilized", on="5010")
def attention_that_the_dpu_divides(g):
    return attend(g, *tensors(g, 2, 32, 8192, 64, 64, key_heads=2))


@emits("sdpa", on="4000")
def attention_without_the_dpu(g):
    queries, keys, _ = tensors(g, 1, 1, 64, 64)
    scores = g.apply(ops.multiply, g.apply(ops.matmul, queries, keys, False, True), real(0.125))
    weights = g.apply(ops.softmax, g.apply(ops.add, scores, mask_of(g, 1, 1, 1, 64)), -1)
    return g.apply(ops.matmul, weights, g.input([1, 1, 64, 64]), False, True)


@emits("flash_sdpa", on="5010")
def attention_over_blocks_of_a_cache(g):
    keys = g.apply(
        lambda *blocks: ops.concat(list(blocks), 2), *(g.input([1, 2, 1024, 32]) for _ in range(3))
    )
    values = g.apply(
        lambda *blocks: ops.concat(list(blocks), 3), *(g.input([1, 2, 16, 1024]) for _ in range(3))
    )
    scores = g.apply(ops.matmul, g.input(g.normal([1, 2, 32, 32], 0.3)), keys, False, True)
    weights = g.apply(ops.softmax, g.apply(ops.add, scores, mask_of(g, 1, 1, 32, 3072)), -1)
    return g.apply(ops.matmul, weights, values, False, True)


@emits("softmax_inner_mask_aware", on="4000 5010")
def softmax_that_skips_masked_scores(g):
    def in_fp16(scores, *operands):
        mask = ops.select(ops.greater(scores, real(-0.5)), np.float16(0), LOWEST)
        halves = (ops.convert(operand, np.float16) for operand in operands)
        return ops.convert(ops.scaled_dot_product_attention(*halves, mask), np.float32)

    return g.apply(in_fp16, g.input([1, 1, 64, 2043]), *tensors(g, 2, 64, 2043, key_heads=2))


@emits("attention_dma_flash", on="5010", release="2026.4.0")
@emits("attention_dma_flash_quant_tsl1", on="5010", release="2026.4.1")
def attention_to_the_start_of_a_long_cache(g):
    def mask_after(last):
        length = ops.reshape(ops.add(ops.convert(last, np.int64), np.int64([1])), [1], False)
        is_ahead = ops.greater(np.arange(8192)[None], ops.add(length, np.int64([[-1]])))
        return ops.select(is_ahead, real(-np.inf), real(0))

    return attend(
        g, *tensors(g, 2, 1, 8192, 64, 64, key_heads=2), g.apply(mask_after, g.input(np.int32([[700]])))
    )


class FlashAttentionTile(ov.Op):
    """The step of attention in OpenVINO's pipeline for language models. Only the NPU's plugin has it."""

    class_type_info = ov.DiscreteTypeInfo("FlashAttentionTile", "intel_npu")

    def __init__(self, inputs, **attributes):
        self.attributes = attributes
        super().__init__(self, inputs)

    def validate_and_infer_types(self):
        self.set_output_size(3)
        for index in range(3):
            self.set_output_type(index, ov.Type.f32, self.get_input_partial_shape(3 + index))

    def get_type_info(self):
        return self.class_type_info

    def visit_attributes(self, visitor):
        visitor.on_attributes(self.attributes)
        return True

    def clone_with_new_inputs(self, inputs):
        return FlashAttentionTile(inputs, **self.attributes)


def attend_in_tiles(g, heads, queries, key_heads, lengths):
    query = g.input(g.normal([1, heads, queries, 32], 0.3))
    tiles = [
        [g.input([1, key_heads, n, 32]), g.input([1, key_heads, n, 48]), mask_of(g, 1, 1, queries, n)]
        for n in lengths
    ]
    rows = [1, heads, queries]
    state = [
        g.input(real(start)).node for start in (np.zeros([*rows, 48]), np.full(rows, -np.inf), np.zeros(rows))
    ]
    for tile in tiles:
        key, value, mask = (part.node for part in tile)
        flags = {"is_head": tile is tiles[0], "is_tail": tile is tiles[-1], "has_attention_mask": True}
        state = FlashAttentionTile([query.node, key, value, *state, mask], **flags).outputs()

    def joined(part, axis):
        return g.apply(lambda *parts: ops.concat(list(parts), axis), *(tile[part] for tile in tiles))

    shared = np.arange(heads) // (heads // key_heads)
    keys, values = (g.apply(ops.gather, joined(part, 2), shared, 1) for part in range(2))
    return replace(attend(g, query, keys, values, joined(2, 3), real(1)), node=state[0])


@emits("flash_sdpa", on="5010", release="2026.3.1")
@emits("flash_sdpa", on="4000 5010")
def attention_in_tiles(g):
    return [attend_in_tiles(g, 4, 24, 4, [32, 45, 64]), attend_in_tiles(g, 12, 1, 2, [128, 9000])]
