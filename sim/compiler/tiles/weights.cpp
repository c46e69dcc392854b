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
        const Tensor& computed = target.tensor(instruction.inputs.at(1));
        computed_pitch_bytes_ = computed.pitch * element_bytes(computed);
        if (computed.type == DataType::i8) narrow_bits_ = 8;
        if (given_depth_ < depth_) map_bytes_ = map_bytes;
        density_ = static_cast<double>(given_depth_) / depth_;
        return;
    }
    set_bytes_ = align_up(count * value_bytes_, weight_set_alignment);
    if (!convolution || depth_ < channel_group) return;
    if (value_bytes_ == 2 && target.passes.runs(tile_pass::narrow_weights))
        narrow_if_integers(target, instruction);
    if (!target.passes.runs(tile_pass::weight_sparsity)) return;

    std::int64_t nonzero = 0;
    int fullest = 1;
    for (int channel = 0; channel < dpu->channels; ++channel) {
        const int own = count_nonzero_weights(given(channel), value_bytes_, dpu->weight_zero_point);
        nonzero += own;
        fullest = std::max(fullest, own);
    }
    const double density = static_cast<double>(nonzero) / count / dpu->channels;
    if (nonzero == 0 || density > densest_sparse_weights ||
        (narrow_bits_ > 0 && 16 * density + 1 > narrow_bits_))
        return;
    narrow_bits_ = 0;
    density_ = density;
    map_bytes_ = map_bytes;
    set_bytes_ = align_up(fullest * value_bytes_, weight_set_alignment);
}

void WeightFormat::narrow_if_integers(const Target& target, const Instruction& instruction) {
    float least = 0, most = 0;
    for (std::size_t i = 0; i < dpu_->weights.size(); i += 2) {
        const float value = from_f16(dpu_->weights[i] | dpu_->weights[i + 1] << 8);
        if (std::abs(value + 0.5F) > 128 || value != static_cast<float>(static_cast<int>(value))) return;
        least = std::min(least, value);
        most = std::max(most, value);
    }
    if (std::ranges::any_of(program_ppe(target, instruction).weight_factors,
                            [](float factor) { return factor != 0 && factor != 1; }))
        return;
    // Each tap's weights must fill whole words.
    narrow_bits_ = most - least < 16 && depth_ % (2 * channel_group) == 0 ? 4 : 8;
    least_integer_ = static_cast<int>(least);
    set_bytes_ = align_up(taps_ * depth_ * narrow_bits_ / 8, weight_set_alignment);
}

void WeightFormat::describe(DpuInvariant& invariant) const {
    invariant.weight_type = narrow_bits_ == 8 ? DataType::i8 : invariant.input_type;
    invariant.weight_bits = narrow_bits_ > 0 ? narrow_bits_ : bits(invariant.input_type);
    invariant.weights_sparse = is_sparse();
}

void WeightFormat::describe(DpuArithmetic& arithmetic) const {
    arithmetic.palettised = narrow_bits_ == 4;
    for (int code = 0; arithmetic.palettised && code < std::ssize(arithmetic.palette); ++code)
        arithmetic.palette.at(code) = to_f16(static_cast<float>(least_integer_ + code));
}

void WeightFormat::append_narrowed(const std::vector<std::uint8_t>& halves,
                                   std::vector<std::uint8_t>& block) const {
    const auto integer = [&](std::size_t i) {
        return static_cast<int>(from_f16(halves[i] | halves[i + 1] << 8));
    };
    for (std::size_t i = 0; i < halves.size(); i += 16 / narrow_bits_) {
        block.push_back(narrow_bits_ == 8
                            ? integer(i)
                            : (integer(i) - least_integer_) | (integer(i + 2) - least_integer_) << 4);
    }
}

std::int64_t WeightFormat::block_bytes(int channels) const {
    if (dpu_ == nullptr) return 0;
    return align_up(std::int64_t{channels} * (WeightRow::bytes + map_bytes_ + set_bytes_), cmx_block_bytes);
}

Bytes WeightFormat::given(int channel) const {
    const std::size_t size = std::size_t{1} * taps_ * given_depth_ * value_bytes_;
    return dpu_->weights.subspan(channel * size, size);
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
        if (narrow_bits_ > 0) {
            append_narrowed(values, block);
        } else if (!is_sparse()) {
            block.insert(block.end(), values.begin(), values.end());
        }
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
