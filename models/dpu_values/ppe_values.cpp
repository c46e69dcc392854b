#include "models/dpu_values/ppe_values.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "models/values/float8.h"

namespace vpu {
namespace {

/// The largest fp32 that stays an int32 when a zero point is added.
constexpr double max_integer_output = 0x7FFF'FE00;
/// From here on, a value rounds to fp16's infinity.
constexpr float f16_overflow = 65520;

/// `value` has at most 60 bits.
std::int64_t shift_and_round(std::int64_t value, int shift, Rounding rounding) {
    shift = std::min(shift, 62);
    const std::int64_t down = value >> shift;
    if (shift == 0 || rounding == Rounding::down) return down;
    const std::int64_t rest = value - (down << shift), half = std::int64_t{1} << (shift - 1);
    const bool tie_goes_up = rounding == Rounding::ties_to_even ? (down & 1) != 0 : value > 0;
    return down + static_cast<int>(rest > half || (rest == half && tie_goes_up));
}

/// Marks an inexact result in the last bit, so that rounding it again, to fp16, is as good as rounding once.
float to_float_for_rounding(std::int64_t value) {
    const std::uint64_t magnitude = std::abs(value);
    const int excess = std::max(static_cast<int>(std::bit_width(magnitude)) - 24, 0);
    const std::uint64_t kept = magnitude >> excess;
    const std::uint64_t marked = (kept | static_cast<int>(kept << excess != magnitude)) << excess;
    return value < 0 ? -static_cast<float>(marked) : static_cast<float>(marked);
}

VectorTable vector_table(const LookupTable& table) {
    VectorTable result{.odd = table.odd};
    for (const auto& [value, low, high] : table.ranges)
        result.ranges.push_back({low, high, from_f16(value), value == LookupTable::pass_through});
    std::ranges::transform(table.segments, result.segments.begin(), [](const LookupTable::Segment& segment) {
        return 16 * segment.first_line + 10 - segment.mantissa_bits;
    });
    for (const auto& [slope, intercept] : table.lines) {
        result.slopes.push_back(from_f16(slope));
        result.intercepts.push_back(from_f16(intercept));
    }
    return result;
}

}  // namespace

float look_up(const LookupTable& table, float x) {
    if (std::isnan(x)) return x;
    const float sign = table.odd ? std::copysign(1.0F, x) : 1;
    const std::uint16_t half = to_f16(x * sign);
    for (const LookupTable::Range& range : table.ranges) {
        if (half >= range.low && half <= range.high)
            return range.value == LookupTable::pass_through ? x : sign * from_f16(range.value);
    }
    const LookupTable::Segment& segment = table.segments[half >> 10];
    const int spare_bits = 10 - segment.mantissa_bits;
    const LookupTable::Line& line = table.lines[segment.first_line + ((half & 0x3FF) >> spare_bits)];
    const float run = from_f16(half) - from_f16(half >> spare_bits << spare_bits);
    return sign * (from_f16(line.slope) * run + from_f16(line.intercept));
}

PpeValues::PpeValues(const DpuJob& job, Bytes weight_table)
    : settings_(job.arithmetic.ppe),
      output_type_(job.task.output_type),
      output_bytes_(job.output_bytes()),
      kernels_(job.kernels),
      scales_(job.channels(), settings_.common) {
    if (settings_.output == PpeOutput::integer) {
        settings_.low = std::clamp(settings_.low, -max_integer_output, max_integer_output);
        settings_.high = std::clamp(settings_.high, -max_integer_output, max_integer_output);
    }
    if (settings_.scales_from_table) decode_channel_scales(weight_table, scales_);
    if (job.task.uses_lookup_table) {
        const Bytes start = job.memories.cmx(job.tile, settings_.lookup_offset, 0);
        table_ = decode_lookup_table(
            {start.data(), job.memories.tiles[job.tile].size() - settings_.lookup_offset});
    }

    if (!fits_vector_kernels()) kernels_ = nullptr;
    if (kernels_ == nullptr) return;
    if (table_) vector_table_ = vector_table(*table_);
    settings_.integer_path ? prepare(integer_ppe_, integer_lanes_) : prepare(float_ppe_, float_lanes_);
}

bool PpeValues::fits_vector_kernels() const {
    const bool to_f16 = settings_.output == PpeOutput::f16;
    if (!to_f16 && (settings_.output != PpeOutput::integer || output_bytes_ != 1)) return false;
    if (!settings_.integer_path) return true;
    const bool exact_slope = std::popcount(static_cast<unsigned>(settings_.slope_multiplier)) <= 1;
    const bool never_rounds =
        !settings_.scales_from_table && settings_.common.shift + settings_.slope_shift == 0;
    return exact_slope && (to_f16 || settings_.rounding == Rounding::ties_to_even || never_rounds);
}

std::uint32_t PpeValues::integer_path(std::int32_t sum, const ChannelScale& channel,
                                      ValueCounts& counts) const {
    std::int64_t value = (std::int64_t{sum} + channel.integer_bias) * channel.multiplier;
    int shift = channel.shift;
    if (value < 0) {
        value *= settings_.slope_multiplier;
        shift += settings_.slope_shift;
    }
    if (settings_.output == PpeOutput::f16)
        return convert(to_float_for_rounding(value) * std::bit_cast<float>((127 - shift) << 23), counts);

    const std::int64_t whole = shift_and_round(value, shift, settings_.rounding);
    const auto low = static_cast<std::int64_t>(settings_.low),
               high = static_cast<std::int64_t>(settings_.high);
    if (whole > high || (whole < low && low < 0)) ++counts.saturated;
    return std::clamp(whole, low, high) + settings_.zero_point;
}

std::uint32_t PpeValues::float_path(float sum, const ChannelScale& channel, ValueCounts& counts) const {
    const float biased = sum + channel.bias;
    if (settings_.slope_replaces_scale)
        return convert(biased * (biased < 0 ? settings_.slope : channel.scale), counts);
    const float value = biased * channel.scale;
    // After a table, the second multiplier scales either sign into the output's quantisation.
    if (table_) return convert(look_up(*table_, value) * settings_.slope, counts);
    return convert(value < 0 ? value * settings_.slope : value, counts);
}

std::uint32_t PpeValues::convert(float value, ValueCounts& counts) const {
    const auto low = static_cast<float>(settings_.low), high = static_cast<float>(settings_.high);
    // Hosts differ in the bits of a NaN that they make.
    const float clamped =
        std::isnan(value) ? std::numeric_limits<float>::quiet_NaN() : std::clamp(value, low, high);
    switch (settings_.output) {
        case PpeOutput::f32: return std::bit_cast<std::uint32_t>(clamped);
        case PpeOutput::bf16:
            return settings_.rounding == Rounding::down ? std::bit_cast<std::uint32_t>(clamped) >> 16
                                                        : to_bf16(clamped);
        case PpeOutput::f16:
            counts.note_f16(clamped);
            if (std::abs(clamped) >= f16_overflow) ++counts.overflowed;
            return to_f16(settings_.saturates_f16 ? std::clamp(clamped, -max_f16, max_f16) : clamped);
        case PpeOutput::f8:
            if (std::abs(value) > max_f8(output_type_) && (value > 0 || low < 0)) ++counts.saturated;
            return to_f8(output_type_, clamped);
        case PpeOutput::integer: break;
    }
    if (std::isnan(value)) return settings_.zero_point;
    const float whole = std::nearbyint(clamped);
    if (std::nearbyint(value) != whole && (value > high || low < 0)) ++counts.saturated;
    return static_cast<std::int32_t>(whole) + settings_.zero_point;
}

template <typename Real>
void PpeValues::prepare(VectorPpe<Real>& ppe, std::vector<Real>& lanes) const {
    constexpr bool floats = std::is_same_v<Real, float>;
    const auto channels = align_up<std::size_t>(scales_.size(), channel_step);
    lanes.resize(2 * channels);
    for (std::size_t i = 0; i < scales_.size(); ++i) {
        const ChannelScale& channel = scales_[i];
        lanes[i] = floats ? channel.bias : static_cast<Real>(channel.integer_bias);
        lanes[channels + i] =
            floats ? channel.scale : channel.multiplier / static_cast<Real>(1ULL << channel.shift);
    }
    ppe = {.bias = lanes.data(),
           .scale = lanes.data() + channels,
           .table = table_ && !settings_.slope_replaces_scale ? &vector_table_ : nullptr,
           .slope = floats ? settings_.slope
                           : settings_.slope_multiplier / static_cast<Real>(1U << settings_.slope_shift),
           .low = static_cast<float>(settings_.low),
           .high = static_cast<float>(settings_.high),
           .zero_point = settings_.zero_point,
           .slope_replaces_scale = settings_.slope_replaces_scale,
           .to_f16 = settings_.output == PpeOutput::f16,
           .saturates_f16 = settings_.saturates_f16};
    if (ppe.to_f16) return;
    ppe.whole_low = static_cast<int>(std::nearbyint(static_cast<Real>(settings_.low)));
    ppe.whole_high = static_cast<int>(std::nearbyint(static_cast<Real>(settings_.high)));
    ppe.counted_below = settings_.low < 0 ? ppe.whole_low : std::numeric_limits<int>::min();
}

template <typename Sum>
ValueCounts PpeValues::apply(const SumBlock<Sum>& block) const {
    if (kernels_ != nullptr) {
        if constexpr (std::is_same_v<Sum, float>) {
            return kernels_->floats.float_ppe(float_ppe_, block);
        } else {
            return settings_.integer_path ? kernels_->integer_ppe(integer_ppe_, block)
                                          : kernels_->integers.float_ppe(float_ppe_, block);
        }
    }

    ValueCounts counts{.written = std::int64_t{block.pixels} * block.channels};
    for (int pixel = 0; pixel < block.pixels; ++pixel) {
        std::uint8_t* to = block.output + pixel * block.output_pitch;
        for (int channel = 0; channel < block.channels; ++channel) {
            const Sum sum = block.sums[pixel * block.pitch + channel];
            const ChannelScale& scale = scales_[block.first_channel + channel];
            const std::uint32_t word = settings_.integer_path
                                           ? integer_path(static_cast<std::int32_t>(sum), scale, counts)
                                           : float_path(static_cast<float>(sum), scale, counts);
            for (int byte = 0; byte < output_bytes_; ++byte) *to++ = word >> 8 * byte;
        }
    }
    return counts;
}

template ValueCounts PpeValues::apply(const SumBlock<float>& block) const;
template ValueCounts PpeValues::apply(const SumBlock<std::int32_t>& block) const;

}  // namespace vpu
