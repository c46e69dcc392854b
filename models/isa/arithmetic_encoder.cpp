#include "models/isa/arithmetic_encoder.h"

#include <cmath>
#include <limits>

#include "models/isa/dpu_layout.h"
#include "models/isa/ppe_layout.h"
#include "models/isa/traits.h"

namespace vpu {
namespace {

/// The clamp of a 16-bit float compares bits as an integer, so it knows no negative limit.
std::int64_t encode_limit(double limit, const PpeSettings& ppe) {
    constexpr double least = std::numeric_limits<int>::min(), most = std::numeric_limits<int>::max();
    constexpr double largest_f16 = 65504;
    if (ppe.output == PpeOutput::integer)
        return std::llround(std::clamp(limit + ppe.zero_point, least, most));
    if (std::isinf(limit)) return std::llround(limit < 0 ? least : most);
    if (limit == 0) return 0;
    if (limit < 0 || ppe.output == PpeOutput::f32) refuse("the PPE cannot clamp a float output at {}", limit);
    if (ppe.output == PpeOutput::bf16) return std::bit_cast<std::uint32_t>(static_cast<float>(limit)) >> 16;
    const double held = std::min(limit, largest_f16);
    const int exponent = std::max(std::ilogb(held), -14);
    return (std::int64_t{exponent + 14} << 10) + std::llrint(std::ldexp(held, 10 - exponent));
}

void encode_integer_path(RecordWriter& record, const PpeSettings& ppe) {
    static constexpr std::array rounding_codes{0, 2, 3};
    if (ppe.output != PpeOutput::integer && ppe.output != PpeOutput::f16)
        refuse("the PPE turns integer sums only into integers or f16");
    record.set(invariant_4000.ppe_fp_bypass, true);
    record.set(invariant_4000.ppe_i32_convert, ppe.output == PpeOutput::f16);
    record.set(arithmetic_4000.ppe_scale_override, !ppe.scales_from_table);
    record.set(arithmetic_4000.ppe_scale_round, rounding_codes.at(static_cast<std::size_t>(ppe.rounding)));
}

void encode_float_path(RecordWriter& record, const PpeSettings& ppe) {
    static constexpr std::array conversion_codes{4, 1, 2, 0};
    record.set(invariant_4000.ppe_fp_convert, conversion_codes.at(static_cast<std::size_t>(ppe.output)));
    record.set(arithmetic_4000.ppe_scale_override, true);
    record.set(arithmetic_4000.ppe_fp_prelu_en, ppe.slope != 1 || ppe.slope_replaces_scale);
    record.set_float(arithmetic_4000.ppe_fp_prelu, ppe.slope);
    record.set(arithmetic_4000.ppe_fp16_clamp, ppe.saturates_f16);
    record.set(arithmetic_4000.ppe_bf16_round, ppe.rounding != Rounding::down);
}

void encode_two_stages(RecordWriter& record, const DpuInvariant& task, const PpeSettings& ppe) {
    const ArithmeticLayout& fields = arithmetic_4000;
    is_float(task.input_type) ? encode_float_path(record, ppe) : encode_integer_path(record, ppe);
    record.set_signed(fields.ppe_bias, ppe.common.integer_bias);
    record.set_signed(fields.ppe_scale_mult, ppe.common.multiplier);
    record.set(fields.ppe_scale_shift, ppe.common.shift);
    record.set(fields.ppe_prelu_mult, ppe.slope_multiplier);
    record.set(fields.ppe_prelu_shift, ppe.slope_shift);
    record.set_signed(fields.ppe_scale_lclamp, encode_limit(ppe.low, ppe));
    record.set_signed(fields.ppe_scale_hclamp, encode_limit(ppe.high, ppe));
    if (task.uses_lookup_table) refuse("the PPE of platform 4000 has no lookup table");
}

void encode_one_stage(RecordWriter& record, const DpuInvariant& task, const PpeSettings& ppe) {
    constexpr int plain_mode = 1, lookup_mode = 2, f32_scales = 2;
    const ArithmeticLayout& fields = arithmetic_4000;
    encode_float_path(record, ppe);
    record.set(invariant_4000.ppe_mode, task.uses_lookup_table ? lookup_mode : plain_mode);
    record.set_in_units(fields.ppe_lut_ptr, ppe.lookup_offset, 32);
    record.set(fields.ppe_sb_dtype, f32_scales);
    record.set_float(fields.ppe_scale_lclamp, static_cast<float>(ppe.low));
    record.set_float(fields.ppe_scale_hclamp, static_cast<float>(ppe.high));
}

void encode_ppe(RecordWriter& record, Platform platform, const DpuInvariant& task, const PpeSettings& ppe) {
    const ArithmeticLayout& fields = arithmetic_4000;
    record.set(fields.ppe_fp_scale_override, !ppe.scales_from_table);
    record.set_float(fields.ppe_fp_bias, ppe.common.bias);
    record.set_float(fields.ppe_fp_scale, ppe.common.scale);
    record.set_signed(fields.ppe_g8_bias_c, ppe.zero_point);
    traits(platform).has_float_ppe ? encode_one_stage(record, task, ppe)
                                   : encode_two_stages(record, task, ppe);
}

}  // namespace

void encode_arithmetic(RecordWriter& record, Platform platform, const DpuInvariant& task,
                       const DpuArithmetic& arithmetic) {
    const ArithmeticLayout& fields = arithmetic_4000;
    record.set(fields.write_ac, true);
    record.set(fields.mpe_actbias, arithmetic.input_zero_point);
    record.set(fields.mpe_wtbias, arithmetic.weight_zero_point);
    record.set(fields.elop_scale_a, arithmetic.first_scale);
    record.set(fields.elop_scale_b, arithmetic.second_scale);
    record.set(fields.sp_value, arithmetic.dropped_value);
    if (arithmetic.sums_squares) record.set(invariant_4000.workload_operation, 3);
    if (task.operation == DpuOperation::average_pool) {
        const int float_one = task.input_type == DataType::bf16 ? 0x3F80 : 0x3C00;
        record.set(fields.pool_wt_data, is_float(task.input_type) ? float_one : 0x0101);
    }
    if (arithmetic.palettised) {
        record.set(invariant_4000.wt_plt_cfg, std::bit_width(static_cast<unsigned>(task.weight_bits)));
        for (int i = 0; i < std::ssize(arithmetic.palette); ++i)
            record.set(palette_entry(fields, i), arithmetic.palette.at(i));
    }
    if (const int channels = arithmetic.element_channels; channels > 0 && channels < task.input_size.z) {
        record.set(fields.num_ses_in_z_dir, divide_up(task.input_size.z, channels) - 1);
        record.set(fields.npo2_se_z_split_enable, true);
        record.set_in_units(fields.npo2_se_size, channels - 16, 16);
    }
    encode_ppe(record, platform, task, arithmetic.ppe);
}

}  // namespace vpu
