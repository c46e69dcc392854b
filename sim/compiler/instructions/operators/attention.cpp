#include <algorithm>
#include <cmath>

#include "models/support/error.h"
#include "models/values/float16.h"
#include "sim/compiler/instructions/lowering.h"

// Attention, its masks and its rotary positions.
namespace vpu::compiler::lowering {
namespace {

/// `[batch][head][token][feature]`. An input of three axes has its heads side by side in each token.
View split_heads(Lowering& lowering, const Node& node, std::size_t index, std::string_view count_key) {
    View view = lowering.operand(node, index);
    if (view.rank() == 4) return view;
    const auto heads = node.number(count_key, 0);
    if (view.rank() != 3 || heads < 1) refuse("it needs inputs of four axes, or of three and {}", count_key);
    return lowering.reshape(view, {view.shape[0], view.shape[1], heads, view.shape[2] / heads})
        .transposed({0, 2, 1, 3});
}

void define_from_heads(Lowering& lowering, const Node& node, const View& heads) {
    lowering.define(node, lowering.output(node).shape.size() == 4 ? heads : heads.transposed({0, 2, 1, 3}));
}

/// Repeats each head for all the queries' heads that share it.
View shared_heads(Builder& builder, const View& view, std::int64_t heads) {
    const View repeated = view.repeated(2, heads / view.shape[1]);
    return builder.reshape(repeated, {view.shape[0], heads, view.shape[2], view.shape[3]});
}

View causal_mask(Builder& builder, std::int64_t queries, std::int64_t keys) {
    std::vector<float> mask;
    for (std::int64_t query = 0; query < queries; ++query) {
        for (std::int64_t key = 0; key < keys; ++key) mask.push_back(key <= query ? 0 : -max_f16);
    }
    return builder.constant({queries, keys}, mask);
}

/// Minus infinity saturates in fp16, so a softmax spreads its weight over a row that is wholly masked.
View clear_masked_rows(Builder& builder, const View& weights, const View& mask) {
    const View largest = reduce(builder, mask, {mask.rank() - 1}, "reduce_max");
    const View is_open = map_elements(builder, "eltwise_greater", {largest, builder.scalar(-max_f16 / 2)});
    return map_elements(builder, "eltwise_mul", {weights, is_open});
}

void lower_masked_rows(Lowering& lowering, const Node& node) {
    lowering.define(node, clear_masked_rows(lowering, lowering.operand(node, 0), lowering.operand(node, 1)));
}

void require_plain_attention(const Node& node) {
    for (std::size_t index = 4; index < node.inputs.size(); ++index) {
        if (node.has(index)) refuse("a cache of keys and values is not supported");
    }
    constexpr auto known =
        std::to_array<std::string_view>({"is_causal", "kv_num_heads", "q_num_heads", "qk_matmul_output_mode",
                                         "scale", "softcap", "softmax_precision"});
    for (const auto& [key, value] : node.attributes) {
        if (std::ranges::count(known, key) == 0) refuse("its attribute {} is not supported", key);
    }
}

void lower_attention(Lowering& lowering, const Node& node) {
    require_plain_attention(node);
    const auto scaled = [&](const View& view, float factor) {
        return scale_shift(lowering, view, 0, {factor}, {0});
    };
    const View queries = split_heads(lowering, node, 0, "q_num_heads");
    const View keys =
        shared_heads(lowering, split_heads(lowering, node, 1, "kv_num_heads"), queries.shape[1]);
    const View values =
        shared_heads(lowering, split_heads(lowering, node, 2, "kv_num_heads"), queries.shape[1]);
    const float scale = node.attribute("scale", 1 / std::sqrt(static_cast<float>(queries.shape[3])));
    View scores = multiply_views(lowering, scaled(queries, scale), keys.transposed({0, 1, 3, 2}));
    if (const float cap = node.attribute("softcap", 0.0F); cap > 0)
        scores = scaled(map_elements(lowering, "activation_tanh", {scaled(scores, 1 / cap)}), cap);

    const bool masked = node.has(3), selects = masked && !is_float(lowering.input(node, 3).type);
    std::optional<View> mask;
    if (masked) mask = lowering.operand(node, 3);
    if (mask && (mask->rank() == 0 || mask->shape.back() != keys.shape[2]))
        refuse("its mask must cover every key");
    if (mask && selects)
        mask =
            map_elements(lowering, "eltwise_select", {*mask, lowering.scalar(0), lowering.scalar(-max_f16)});
    if (node.number("is_causal", 0) != 0) {
        const View causal = causal_mask(lowering, queries.shape[2], keys.shape[2]);
        mask = mask ? add(lowering, *mask, causal) : causal;
    }
    View weights = softmax(lowering, mask ? add(lowering, scores, *mask) : scores, 3);
    if (mask && selects) weights = clear_masked_rows(lowering, weights, *mask);
    define_from_heads(lowering, node, multiply_views(lowering, weights, values));
}

void lower_rotary_embedding(Lowering& lowering, const Node& node) {
    const View heads = split_heads(lowering, node, 0, "num_heads");
    const Shape& shape = heads.shape;
    const auto given = node.number("rotary_embedding_dim", 0);
    const std::int64_t turned = given == 0 ? shape[3] : given, pairs = turned / 2;
    const auto table = [&](std::size_t index) {
        const View rows = node.has(3) ? gather(lowering, node, index, 3, 0) : lowering.operand(node, index);
        return lowering.reshape(rows, {volume(rows.shape) / shape[2] / pairs, 1, shape[2], pairs});
    };
    if (pairs < 1 || turned % 2 != 0) refuse("it cannot turn {} features in pairs", turned);
    const View cosines = table(1), sines = table(2);

    const bool interleaved = node.number("interleaved", 0) != 0;
    const View real = heads.sliced(3, 0, pairs, interleaved ? 2 : 1),
               imaginary = heads.sliced(3, interleaved ? 1 : pairs, pairs, interleaved ? 2 : 1);
    const auto times = [&](const View& part, const View& factors) {
        return map_elements(lowering, "eltwise_mul", {part, factors});
    };
    const std::array products{times(real, cosines), times(imaginary, sines), times(real, sines),
                              times(imaginary, cosines)};
    std::vector<View> parts{map_elements(lowering, "eltwise_sub", {products[0], products[1]}),
                            add(lowering, products[2], products[3])};
    if (interleaved) {
        for (View& part : parts) part = lowering.reshape(part, {shape[0], shape[1], shape[2], pairs, 1});
        parts = {lowering.reshape(lowering.join(parts, 4), {shape[0], shape[1], shape[2], turned})};
    }
    if (turned < shape[3]) parts.push_back(heads.sliced(3, turned, shape[3] - turned));
    define_from_heads(lowering, node, lowering.join(parts, 3));
}

}  // namespace

const Operators attention_operators{
    {"Attention", lower_attention},
    {"ClearMaskedRows", lower_masked_rows},
    {"RotaryEmbedding", lower_rotary_embedding},
};

}  // namespace vpu::compiler::lowering
