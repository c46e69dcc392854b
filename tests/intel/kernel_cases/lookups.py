import numpy as np
from openvino import opset14 as ops

from kernel_cases import emits
from kernel_cases.by_name import operator


@emits("embedding_bag_offsets_sum embedding_bag_packed_sum embedding_segments_sum", quick=True)
def embedding_sums(g):
    by_offsets = operator("opset3", "EmbeddingBagOffsetsSum")
    table, weights = g.input([20, 3, 5]), g.input([8])
    rows, pairs = (g.input(g.random.integers(0, 20, shape, np.int32)) for shape in ([8], [4, 2]))
    offsets, segments = g.input(np.int32([0, 3, 3, 7])), g.input(np.int32([0, 0, 0, 2, 2, 3, 3, 3]))
    whole_table = g.input(g.random.integers(-99, 99, [20, 4], np.int32))
    return [
        g.apply(by_offsets, table, rows, offsets),
        g.apply(by_offsets, table, rows, offsets, np.int32(5), weights),
        g.apply(by_offsets, whole_table, np.int32([4, 1, 7]), np.int32([1, 1]), np.int32(2)),
        g.apply(ops.embedding_bag_packed_sum, table, pairs),
        g.apply(ops.embedding_bag_packed_sum, table, pairs, g.input([4, 2])),
        g.apply(ops.embedding_segments_sum, table, rows, segments, np.int32(5)),
        g.apply(ops.embedding_segments_sum, table, rows, segments, np.int32(5), np.int32(6), weights),
    ]


@emits("bucketize")
def bucketize(g):
    values, bounds = g.input(np.round(g.normal([3, 4, 9], 3))), g.input(np.float32([-3, -1, 0, 0.5, 4]))
    return [g.apply(ops.bucketize, values, bounds, "i32", right) for right in (False, True)]


@emits("ctc_greedy_decoder ctc_greedy_decoder_seq_len")
def ctc_decoders(g):
    lengths = np.int32([12, 7, 1])
    mask = g.input((np.arange(12)[:, None] < lengths).astype(np.float32))
    by_step, by_batch = g.input([12, 3, 4]), g.input([3, 12, 4])
    return [
        *(g.apply(ops.ctc_greedy_decoder, by_step, mask, merge) for merge in (False, True)),
        g.apply(ops.ctc_greedy_decoder, g.input([9, 1, 3]), np.ones([9, 1], np.float32)),
        *g.apply_all(ops.ctc_greedy_decoder_seq_len, by_batch, g.input(lengths)),
        *g.apply_all(ops.ctc_greedy_decoder_seq_len, by_batch, lengths, np.int32([1]), merge_repeated=False),
    ]


@emits("gather_tree")
def gather_tree(g):
    def trace(kind):
        tokens, parents = (g.input(g.random.integers(0, limit, [6, 3, 4]).astype(kind)) for limit in (9, 4))
        return g.apply(ops.gather_tree, tokens, parents, g.input(np.array([6, 4, 9], kind)), kind(7))

    return [trace(np.int32), trace(np.float32)]
