#include "sim/compiler/tiles/weights.h"

#include <algorithm>
#include <cstring>

#include "models/isa/dpu_layout.h"
#include "models/values/float16.h"
#include "sim/compiler/tiles/regions.h"

namespace vpu::compiler {
namespace {

constexpr int weight_set_alignment = 16;
/// Above this share of nonzero weights, the map costs more than the zeros save.
constexpr double densest_sparse_weights = 0.75;

bool is_zero_weight(const std::uint8_t* value, int value_bytes, int zero_point) {
    return value_bytes == 1 ? value[0] == zero_point : (value[0] | (value[1] & 0x7F)) == 0;
}

int count_nonzero_weights(Bytes values, int value_bytes, int zero_point) {
    if (value_bytes == 1)
        return static_cast<int>(std::ssize(values) - std::ranges::count(values, zero_point));
    int count = 0;
    for (std::size_t i = 0; i < values.size(); i += 2) count += is_zero_weight(&values[i], 2, 0) ? 0 : 1;
    return count;
}

void put_table_word(std::uint8_t* row, const Field& field, std::uint32_t word) {
    std::memcpy(row + field.byte, &word, sizeof word);
}

void put_table_scale(std::uint8_t* row, const ChannelScale& channel, bool integer_path) {
    const std::uint32_t fixed = static_cast<std::uint32_t>(channel.multiplier) << 16 | channel.shift << 8;
    put_table_word(row, weight_row::scale,
                   integer_path ? fixed : std::bit_cast<std::uint32_t>(channel.scale));
    put_table_word(row, weight_row::bias,
                   integer_path ? channel.integer_bias : std::bit_cast<std::uint32_t>(channel.bias));
}

}  // namespace

WeightFormat::WeightFormat(const Target& target, const Instruction& instruction) {
    const DpuOperator* dpu = dpu_of(instruction);
    if (dpu == nullptr || !has_weights(dpu->operation)) return;
    dpu_ = dpu;
    const Tensor& input = target.tensor(instruction.inputs.front());
    const bool convolution = dpu->operation == DpuOperation::convolution;
    value_bytes_ = element_bytes(input);
    taps_ = dpu->window.kernel_x * dpu->window.kernel_y;
    if (convolution) {
        given_depth_ = input.size.z;
        depth_ = input.pitch <= channel_group ? input.size.z : input.pitch;
    }
    const int count = taps_ * depth_;
    const int map_bytes = align_up(divide_up(count, 8), weight_set_alignment);

    if (has_computed_weights(*dpu)) {
        // Both operands may hold anything in their padded channels, so a map hides those.
        computed_pitch_bytes_ = target.tensor(instruction.inputs.at(1)).pitch * value_bytes_;
        if (given_depth_ < depth_) map_bytes_ = map_bytes;
        density_ = static_cast<double>(given_depth_) / depth_;
        return;
    }
    set_bytes_ = align_up(count * value_bytes_, weight_set_alignment);
    if (!convolution || depth_ < channel_group || !target.passes.runs(tile_pass::weight_sparsity)) return;

    std::int64_t nonzero = 0;
    int fullest = 1;
    for (int channel = 0; channel < dpu->channels; ++channel) {
        const int own = count_nonzero_weights(given(channel), value_bytes_, dpu->weight_zero_point);
        nonzero += own;
        fullest = std::max(fullest, own);
    }
    const double density = static_cast<double>(nonzero) / count / dpu->channels;
    if (nonzero == 0 || density > densest_sparse_weights) return;
    density_ = density;
    map_bytes_ = map_bytes;
    set_bytes_ = align_up(fullest * value_bytes_, weight_set_alignment);
}

std::int64_t WeightFormat::block_bytes(int channels) const {
    if (dpu_ == nullptr) return 0;
    return align_up(std::int64_t{channels} * (WeightRow::bytes + map_bytes_ + set_bytes_), cmx_block_bytes);
}

Bytes WeightFormat::given(int channel) const {
    const std::size_t size = std::size_t{1} * taps_ * given_depth_ * value_bytes_;
    return Bytes(dpu_->weights).subspan(channel * size, size);
}

void WeightFormat::expand(int channel, float factor, std::vector<std::uint8_t>& values) const {
    values.assign(std::size_t{1} * taps_ * depth_ * value_bytes_,
                  value_bytes_ == 1 ? dpu_->weight_zero_point : 0);
    if (factor == 0) return;
    const int tap_bytes = given_depth_ * value_bytes_;
    for (int tap = 0; tap < taps_; ++tap)
        std::memcpy(&values[tap * depth_ * value_bytes_], &given(channel)[tap * tap_bytes], tap_bytes);
    for (std::size_t i = 0; factor != 1 && i < values.size(); i += 2) {
        const std::uint16_t scaled = to_f16(from_f16(values[i] | values[i + 1] << 8) * factor);
        std::memcpy(&values[i], &scaled, sizeof scaled);
    }
}

std::vector<std::uint8_t> WeightFormat::block(const PpeProgram& ppe, int first_channel, int channels,
                                              std::uint32_t table, std::uint32_t pixels) const {
    const std::size_t first_map = std::size_t{WeightRow::bytes} * channels;
    std::vector<std::uint8_t> block(first_map + std::size_t{1} * map_bytes_ * channels), values;
    block.reserve(block_bytes(channels));
    for (int i = 0; i < channels; ++i) {
        const int channel = first_channel + i;
        const bool real = channel < dpu_->channels;
        const std::size_t map = first_map + std::size_t{1} * i * map_bytes_;
        std::uint8_t* row = &block[i * WeightRow::bytes];
        put_table_scale(row, real ? ppe.channels.at(channel) : ChannelScale{.scale = 0, .multiplier = 0},
                        ppe.arithmetic.ppe.integer_path);
        const auto mark = [&](int weight) { block[map + weight / 8] |= 1U << weight % 8; };

        if (computed_pitch_bytes_ > 0) {
            put_table_word(row, weight_row::weights_offset, pixels + (real ? i * computed_pitch_bytes_ : 0));
            put_table_word(row, weight_row::map_offset, table + map);
            for (int z = 0; is_sparse() && z < given_depth_; ++z) mark(z);
            continue;
        }
        put_table_word(row, weight_row::weights_offset, block.size());
        put_table_word(row, weight_row::map_offset, is_sparse() ? map : 0);
        expand(channel, real ? ppe.weight_factors.at(channel) : 0, values);
        if (!is_sparse()) block.insert(block.end(), values.begin(), values.end());
        for (int weight = 0; is_sparse() && weight < taps_ * depth_; ++weight) {
            const std::uint8_t* value = &values[weight * value_bytes_];
            if (is_zero_weight(value, value_bytes_, dpu_->weight_zero_point)) continue;
            mark(weight);
            block.insert(block.end(), value, value + value_bytes_);
        }
        block.resize(align_up<std::size_t>(block.size(), weight_set_alignment));
    }
    return block;
}

}  // namespace vpu::compiler
