#include <cmath>

#include "models/isa/attention_attributes.h"
#include "models/shave_kernels/attention_sums.h"
#include "models/shave_kernels/planar.h"

// The first three inputs of each kernel are the queries, the keys and the values.
namespace vpu::kernels {
namespace {

Array operand_at(const Call& call, int place) {
    if (place >= std::ssize(call.inputs)) refuse("it has only {} inputs", call.inputs.size());
    if (call.inputs[place].rank() > 4)
        refuse("tensors of rank {} are not modelled", call.inputs[place].rank());
    return planar_copy(call.inputs[place]);
}

std::optional<Array> optional_operand(const Call& call, AttentionOperands::Place place) {
    return place ? std::optional(operand_at(call, *place)) : std::nullopt;
}

Attention attention_to(const Call& call, const AttentionOperands& operands, Array keys, Array values) {
    Attention attention{operand_at(call, 0), std::move(keys), std::move(values)};
    attention.key_count = attention.values.shape[0];
    if (operands.scale) {
        const Array scale = operand_at(call, *operands.scale);
        if (scale.values.size() != 1) refuse("{} scales are not modelled", scale.values.size());
        attention.scale = scale.values[0];
    }
    for (const auto place : {operands.mask, operands.bias}) {
        if (place) attention.addends.push_back(operand_at(call, *place));
    }
    return attention;
}

void write_attention(Call& call, const Attention& attention, const std::optional<Array>& sinks) {
    AttentionSums sums = AttentionSums::start(attention, sinks);
    sums.add(attention, call.pool);
    sums.divide();
    call.counts.coarse_softmax = sums.is_coarse();
    write_planar(call, sums.weighted);
}

void run_attention(Call& call) {
    const auto attributes = call.attributes<AttentionAttributes>();
    const AttentionOperands operands = attributes.operands();
    if (!operands.scale) refuse("the form with no scale is not modelled");
    Attention attention = attention_to(call, operands, operand_at(call, 1), operand_at(call, 2));
    attention.key_count -= attributes.padding;
    write_attention(call, attention, optional_operand(call, operands.sink));
}

void run_sdpa(Call& call) {
    const AttentionOperands operands = call.attributes<AttentionAttributes>().operands();
    Attention attention = attention_to(call, operands, operand_at(call, 1), operand_at(call, 2));
    if (!operands.scale) attention.scale = 1 / std::sqrt(attention.queries.shape[0]);
    write_attention(call, attention, std::nullopt);
}

/// Appends the new keys and values to the caches, which are the second and third outputs.
Attention attention_to_caches(Call& call, const StreamedAttentionAttributes& attributes, std::int64_t past) {
    const AttentionOperands operands = attributes.operands();
    const auto append = [&](int kind, int cache, AttentionOperands::Place scale) {
        KeyValueCache grown =
            append_to_cache(operand_at(call, cache), operand_at(call, kind), optional_operand(call, scale),
                            past, attributes.cache_slides != 0 ? attributes.window : 0);
        write_planar(call, grown.stored, kind);
        return std::move(grown.visible);
    };
    Array keys = append(1, *operands.cached_keys, operands.key_scale);
    return attention_to(call, operands, std::move(keys),
                        transposed_rows(append(2, *operands.cached_values, operands.value_scale)));
}

template <bool is_flash>
void run_streamed_attention(Call& call) {
    const auto attributes = call.attributes(StreamedAttentionAttributes{.is_flash = is_flash});
    const AttentionOperands operands = attributes.operands();
    const bool is_modelled = operands.cached_keys
                                 ? operands.cached_values && operands.last_position &&
                                       attributes.values_are_transposed == 0 &&
                                       (attributes.cache_slides == 0 || !operands.bias)
                                 : is_float(call.inputs[1].type()) && attributes.cache_slides == 0 &&
                                       (!is_flash || !attributes.has_cache_operands());
    if (!operands.scale || !is_modelled)
        refuse("the operands {:#b} are not modelled together", attributes.common.tensors);

    const std::int64_t queries = planar_shape(call.input())[1];
    std::optional<std::int64_t> past;
    if (operands.last_position)
        past = whole_part(operand_at(call, *operands.last_position).values[0]) + 1 - queries;
    if (past && *past < 0)
        refuse("a sequence of {} tokens is shorter than its {} new ones", *past + queries, queries);

    Attention attention = operands.cached_keys
                              ? attention_to_caches(call, attributes, *past)
                              : attention_to(call, operands, operand_at(call, 1), operand_at(call, 2));
    attention.key_count -= attributes.common.padding;
    attention.first_query_key = operands.cached_keys ? attention.key_count - queries : past;
    if (attributes.window > 0) attention.window = attributes.window;
    write_attention(
        call, attention,
        attributes.has_zero_sink != 0 ? Array(scalar_shape) : optional_operand(call, operands.sink));
}

/// Four tensors of scratch space and tables follow the values. Then come the sums so far, and any mask.
void run_attention_block(Call& call) {
    const auto attributes = call.attributes<AttentionBlockAttributes>();
    if (attributes.flags >> 3 != 0) refuse("the flags {:#x} are not modelled", attributes.flags);
    AttentionOperands operands;
    if ((attributes.flags & AttentionBlockAttributes::has_mask) != 0) operands.mask = 10;
    Attention attention =
        attention_to(call, operands, operand_at(call, 1), transposed_rows(operand_at(call, 2)));
    attention.key_count -= std::clamp<std::int64_t>(attributes.padding, 0, attention.key_count);

    AttentionSums sums{operand_at(call, 7), operand_at(call, 8), operand_at(call, 9)};
    sums.add(attention, call.pool);
    const bool is_last = (attributes.flags & AttentionBlockAttributes::is_last) != 0;
    if (is_last) sums.divide();
    // A block may well be hidden from a query that sees a later one.
    call.counts.coarse_softmax =
        is_last ? sums.is_coarse() : std::ranges::any_of(sums.weighted.values, is_coarse_score);
    write_planar(call, sums.weighted);
    write_planar(call, sums.peaks, 1);
    write_planar(call, sums.totals, 2);
}

}  // namespace

const Family families::attention{
    {"attention", run_attention, 5, 4},
    {"attention_dma", run_streamed_attention<false>, 5, 4},
    {"attention_dma_flash", run_streamed_attention<true>, 5, 8},
    {"attention_dma_flash_quant_tsl1", run_streamed_attention<true>, 5, 4},
    {"attention_dma_flash_tsl1", run_streamed_attention<true>, 5, 8},
    {"attention_dma_flash_tsl8", run_streamed_attention<true>, 5, 8},
    {"attention_mask_aware", run_attention, 5, 4},
    {"attention_sink", run_attention, 5, 4},
    {"flash_sdpa", run_attention_block, 10, 1},
    {"sdpa", run_sdpa, 4, 3},
    {"sdpa_extended", run_attention, 5, 3},
};

}  // namespace vpu::kernels
