#include "sim/compiler/tiles/post_processing.h"

#include <algorithm>
#include <cmath>

#include "models/values/float16.h"
#include "sim/compiler/ir/refusal.h"
#include "sim/compiler/tiles/regions.h"

namespace vpu::compiler {
namespace {

constexpr int scale_multiplier_bits = 15, most_scale_shift = 63;
constexpr int slope_multiplier_bits = 11, most_slope_shift = 31;
constexpr float largest_float = std::numeric_limits<float>::max();
constexpr double largest_integer_bias = 0x1p30;

/// A multiplier below 2^`width` and a right shift.
std::pair<int, int> fixed_point(double value, int width, int most_shift) {
    int exponent = 0;
    std::frexp(value, &exponent);
    int shift = std::clamp(width - exponent, 0, most_shift);
    const double limit = std::ldexp(1, width) - 1;
    auto multiplier = static_cast<int>(std::clamp(std::round(std::ldexp(value, shift)), -limit, limit));
    for (; shift > 0 && multiplier % 2 == 0; --shift) multiplier /= 2;
    return {multiplier, shift};
}

ChannelScale channel_scale(double scale, double bias, bool integer_path) {
    const double early_bias = bias == 0 ? 0 : bias / scale;
    if (!integer_path) return {.bias = static_cast<float>(early_bias), .scale = static_cast<float>(scale)};
    const auto [multiplier, shift] = fixed_point(scale, scale_multiplier_bits, most_scale_shift);
    return {.integer_bias = static_cast<std::int32_t>(std::lround(early_bias)),
            .multiplier = multiplier,
            .shift = shift};
}

void set_output(PpeSettings& ppe, const Instruction& instruction, const Tensor& output, bool clamps_freely) {
    const PostProcessing& post = dpu_of(instruction)->post;
    if (output.type == DataType::u8) {
        const double least = -output.zero_point, most = 255 - output.zero_point;
        ppe.output = PpeOutput::integer;
        ppe.zero_point = output.zero_point;
        ppe.low = std::clamp(std::nearbyint(post.low / output.scale), least, most);
        ppe.high = std::clamp(std::nearbyint(post.high / output.scale), least, most);
        return;
    }
    const bool half = output.type == DataType::f16;
    const bool has_low = post.low > -max_f16, has_high = post.high < max_f16;
    if (!clamps_freely &&
        ((has_low && post.low != 0) || post.high < 0 || (!half && (has_high || ppe.integer_path)))) {
        refuse_layer(instruction.layer, instruction.type,
                     fmt::format("needs {} values from {} to {}, which the PPE cannot produce",
                                 name(output.type), post.low, post.high));
    }
    constexpr double unlimited = std::numeric_limits<double>::infinity();
    ppe.output = half ? PpeOutput::f16 : PpeOutput::f32;
    ppe.saturates_f16 = half;
    ppe.low = has_low ? post.low : -unlimited;
    ppe.high = has_high ? from_f16(to_f16(post.high)) : unlimited;
}

void set_slope(PpeSettings& ppe, float slope, double scale, bool follows_scale) {
    const float signed_slope = slope == 0 ? -0.0F : slope;
    if (follows_scale) {
        ppe.slope = signed_slope;
    } else if (ppe.integer_path) {
        std::tie(ppe.slope_multiplier, ppe.slope_shift) =
            fixed_point(slope, slope_multiplier_bits, most_slope_shift);
    } else if (slope != 1) {
        ppe.slope_replaces_scale = true;
        ppe.slope = slope == 0 ? signed_slope : static_cast<float>(slope * scale);
    }
}

}  // namespace

PpeProgram program_ppe(const Target& target, const Instruction& instruction) {
    const DpuOperator& dpu = *dpu_of(instruction);
    const PostProcessing& post = dpu.post;
    const Tensor& input = target.tensor(instruction.inputs.front());
    const Tensor& output = target.tensor(instruction.outputs.front());
    const bool one_stage = target.generation().has_float_ppe, own_weights = !dpu.weights.empty();
    const bool integer = !is_float(input.type) && !one_stage;
    const double step = output.type == DataType::u8 ? output.scale : 1, unit = post.curve ? 1 : step;

    PpeProgram program;
    DpuArithmetic& arithmetic = program.arithmetic;
    arithmetic.dropped_value = output.type == DataType::u8 ? output.zero_point : 0;
    if (!is_float(input.type)) {
        arithmetic.input_zero_point = input.zero_point;
        arithmetic.weight_zero_point = instruction.inputs.size() > 1
                                           ? target.tensor(instruction.inputs[1]).zero_point
                                           : dpu.weight_zero_point;
        arithmetic.first_scale = dpu.first_scale;
        arithmetic.second_scale = dpu.second_scale;
    }
    PpeSettings& ppe = arithmetic.ppe;
    ppe.integer_path = ppe.saturates_f16 = integer;
    ppe.scales_from_table = has_weights(dpu.operation);
    set_output(ppe, instruction, output, one_stage);

    // In the first of two stages the slope takes the scale's place, so it suits only one scale, a positive
    // one.
    const auto [least, most] = std::ranges::minmax(post.scale);
    const bool folds =
        !integer && !one_stage && post.slope != 1 && (least < 0 || (post.slope != 0 && least != most));
    const double largest = std::max(-least, most) > 0 ? std::max(-least, most) / unit : 1;
    if ((folds && !own_weights) || (integer && post.slope < 0))
        refuse_layer(instruction.layer, instruction.type,
                     "has a slope and a scale that the PPE cannot apply together");
    // After a lookup table, the slope multiplies every value.
    set_slope(ppe, post.curve ? static_cast<float>(1 / step) : post.slope, largest, one_stage);
    if (post.curve) ppe.lookup_offset = Target::curve_offset(*post.curve);

    for (int channel = 0; channel < (ppe.scales_from_table ? dpu.channels : 1); ++channel) {
        double scale = post.scale.at(post.scale.size() > 1 ? channel : 0) / unit;
        // A mask may be infinite, or have become so when it was scaled.
        const double bias =
            std::clamp(post.bias.at(post.bias.size() > 1 ? channel : 0), -largest_float, largest_float) /
            unit;
        double factor = 1;
        if (folds || (!integer && own_weights && scale == 0)) {
            factor = scale / largest;
            scale = largest;
        } else if (bias != 0 && std::abs(bias) >= std::abs(scale) * (integer ? largest_integer_bias : 1e30)) {
            // Beside such a bias the products do not count.
            if (!own_weights)
                refuse_layer(instruction.layer, instruction.type,
                             "has a bias that is too large for its scale");
            factor = 0;
            scale = std::abs(bias) / 0x1p20;
        }
        program.channels.push_back(channel_scale(scale, bias, integer));
        program.weight_factors.push_back(static_cast<float>(factor));
    }
    if (!ppe.scales_from_table) ppe.common = program.channels.front();
    return program;
}

}  // namespace vpu::compiler
