#include "models/isa/dpu_arithmetic.h"

#include <cmath>
#include <limits>

#include "models/isa/dpu_layout.h"
#include "models/isa/ppe_layout.h"
#include "models/isa/traits.h"
#include "models/isa/unread_fields.h"
#include "models/support/error.h"

namespace vpu {
namespace {

constexpr double no_limit = std::numeric_limits<double>::infinity();

void require_field(const Field& field, Bytes record, std::string_view what, int modelled = 0) {
    if (field(record) != modelled) refuse("its {} is {}, which is not modelled", what, field(record));
}

float read_f32(const Field& field, Bytes record) { return std::bit_cast<float>(field.word(record)); }

PpeOutput decode_float_conversion(int code) {
    using enum PpeOutput;
    if (code > 5) refuse("its PPE conversion {} (ppe_fp_convert) is not modelled", code);
    return std::array{f32, f16, bf16, f8, integer, f8}.at(code);
}

/// Before 5010, the clamp of a 16-bit float compares its bits as an integer.
double limit_from_bits(int word, PpeOutput output) {
    if (word == std::numeric_limits<int>::max()) return no_limit;
    if (word == std::numeric_limits<int>::min()) return -no_limit;
    if (word == 0) return 0;
    if (output == PpeOutput::f32 || word < 0 || word > 0x7FFF)
        refuse("its limit {:#x} on a float output is not modelled", static_cast<unsigned>(word));
    if (output == PpeOutput::bf16) return std::bit_cast<float>(word << 16);
    const int exponent = word >> 10;
    return std::ldexp((word & 0x3FF) + (exponent > 0 ? 0x400 : 0), std::max(exponent, 1) - 25);
}

void decode_integer_path(const ArithmeticLayout& fields, int conversion, Bytes record, PpeSettings& ppe) {
    if (conversion > 1) refuse("its PPE conversion {} (ppe_i32_convert) is not modelled", conversion);
    const int rounding = fields.ppe_scale_round(record);
    if (rounding == 1) refuse("its rounding mode 1 (ppe_scale_round) is not modelled");
    ppe.integer_path = ppe.saturates_f16 = true;
    ppe.scales_from_table = !fields.ppe_scale_override.flag(record);
    ppe.output = conversion == 1 ? PpeOutput::f16 : PpeOutput::integer;
    ppe.rounding = static_cast<Rounding>(std::max(rounding - 1, 0));
}

/// 3720 and 4000 have a float stage and then an integer stage; a task scales in one of the two.
void decode_two_stages(Platform platform, Bytes record, const DpuInvariant& task, PpeSettings& ppe) {
    const ArithmeticLayout& fields = arithmetic_layout(platform);
    const InvariantLayout& shared = invariant_layout(platform);
    const bool bypass = shared.ppe_fp_bypass.flag(record);
    const bool integer_stage_idle = fields.ppe_scale_override.flag(record) && ppe.common.integer_bias == 0 &&
                                    ppe.common.multiplier == std::ldexp(1, ppe.common.shift);
    ppe.slope_multiplier = fields.ppe_prelu_mult(record);
    ppe.slope_shift = fields.ppe_prelu_shift(record);

    if (!is_float(task.input_type)) {
        if (!bypass) refuse("its float PPE stage on integer sums is not modelled");
        decode_integer_path(fields, shared.ppe_i32_convert(record), record, ppe);
    } else if (bypass) {
        const double slope = std::ldexp(ppe.slope_multiplier, -ppe.slope_shift);
        if (task.operation != DpuOperation::max_pool || !integer_stage_idle || (slope != 0 && slope != 1))
            refuse("its integer PPE stage on float values is not modelled");
        ppe.scales_from_table = ppe.saturates_f16 = false;
        ppe.common = {};
        ppe.slope = slope == 0 ? -0.0F : 1;
        ppe.output = task.input_type == DataType::bf16 ? PpeOutput::bf16 : PpeOutput::f16;
    } else {
        ppe.slope_replaces_scale = fields.ppe_fp_prelu_en.flag(record);
        if (ppe.output == PpeOutput::integer && !integer_stage_idle)
            refuse("its scaling in both PPE stages is not modelled");
    }

    const int low = fields.ppe_scale_lclamp.signed_value(record);
    const int high = fields.ppe_scale_hclamp.signed_value(record);
    const bool integer = ppe.output == PpeOutput::integer;
    ppe.low = integer ? static_cast<double>(low) - ppe.zero_point : limit_from_bits(low, ppe.output);
    ppe.high = integer ? static_cast<double>(high) - ppe.zero_point : limit_from_bits(high, ppe.output);
}

PpeSettings decode_ppe(Platform platform, Bytes record, const DpuInvariant& task) {
    const ArithmeticLayout& fields = arithmetic_layout(platform);
    const InvariantLayout& shared = invariant_layout(platform);
    PpeSettings ppe{
        .scales_from_table = !fields.ppe_fp_scale_override.flag(record),
        .common = {read_f32(fields.ppe_fp_bias, record), read_f32(fields.ppe_fp_scale, record),
                   fields.ppe_bias.signed_value(record), fields.ppe_scale_mult.signed_value(record),
                   fields.ppe_scale_shift(record)},
        .slope = fields.ppe_fp_prelu_en.flag(record) ? read_f32(fields.ppe_fp_prelu, record) : 1,
        .output = decode_float_conversion(shared.ppe_fp_convert(record)),
        .zero_point = fields.ppe_g8_bias_c.signed_value(record),
        .saturates_f16 = fields.ppe_fp16_clamp.flag(record),
        .lookup_offset = 32 * fields.ppe_lut_ptr.word(record),
    };
    if (ppe.output == PpeOutput::bf16 && !fields.ppe_bf16_round.flag(record)) ppe.rounding = Rounding::down;

    if (!traits(platform).has_float_ppe) {
        require_field(shared.ppe_mode, record, "PPE mode (ppe_mode)");
        if (ppe.output == PpeOutput::f8) refuse("its fp8 output is not modelled on {}", number(platform));
        decode_two_stages(platform, record, task, ppe);
    } else {
        if (!task.uses_lookup_table) require_field(shared.ppe_mode, record, "PPE mode (ppe_mode)", 1);
        require_field(shared.ppe_fp_bypass, record, "float stage's bypass (ppe_fp_bypass)");
        if (ppe.scales_from_table) require_field(fields.ppe_sb_dtype, record, "scale type (ppe_sb_dtype)", 2);
        ppe.low = read_f32(fields.ppe_scale_lclamp, record);
        ppe.high = read_f32(fields.ppe_scale_hclamp, record);
    }

    if (!(ppe.low <= ppe.high)) refuse("its clamp from {} to {} is empty", ppe.low, ppe.high);
    const int width = bits(task.output_type);
    const bool fits = ppe.output == PpeOutput::integer ? width == 8 || width == 32
                      : ppe.output == PpeOutput::f8    ? width == 8 && ppe.zero_point == 0
                                                       : width == (ppe.output == PpeOutput::f32 ? 32 : 16);
    if (!fits) refuse("its {}-bit output is not modelled with its PPE conversion", width);
    return ppe;
}

int decode_element_channels(const ArithmeticLayout& fields, Bytes record, int channels) {
    const int elements = fields.num_ses_in_z_dir(record) + 1;
    if (elements == 1) return channels;
    const int power = fields.se_z_split(record);
    const int size = fields.npo2_se_z_split_enable.flag(record) ? 16 * (fields.npo2_se_size(record) + 1)
                                                                : 8 << (power == 0 ? 10 : power);
    if (divide_up(channels, size) != elements)
        refuse("its {} storage elements of {} channels do not make {} channels", elements, size, channels);
    return size;
}

void decode_operand_scales(const ArithmeticLayout& fields, Bytes record, const DpuInvariant& task,
                           DpuArithmetic& arithmetic) {
    arithmetic.first_scale = fields.elop_scale_a(record);
    arithmetic.second_scale = fields.elop_scale_b(record);
    if (is_f8(task.input_type) || is_f8(task.weight_type)) return;
    if (is_float(task.input_type)) {
        require_field(fields.elop_scale_a, record, "float operand's scale (elop_scale_a)", 1);
        require_field(fields.elop_scale_b, record, "float operand's scale (elop_scale_b)", 1);
    }
    if (task.operation == DpuOperation::multiply &&
        std::int64_t{arithmetic.first_scale} * arithmetic.second_scale > 1 << 15)
        refuse("its operand scales could make a product of more than 32 bits, which is not modelled");
}

}  // namespace

DpuArithmetic decode_arithmetic(Platform platform, Bytes invariant_record, const DpuInvariant& invariant) {
    const Bytes record = invariant_record;
    const ArithmeticLayout& fields = arithmetic_layout(platform);
    const InvariantLayout& shared = invariant_layout(platform);
    require_modelled_invariant(platform, record);
    require_field(fields.write_ac, record, "data output flag (write_ac)", 1);
    // Channel by channel, a channel-innermost input needs the zeros that keep other channels from a weight.
    require_field(fields.dw_wt_sp_ins, record, "insertion of depthwise zeros (dw_wt_sp_ins)",
                  shared.dw_input(record) & fields.zm_input(record));

    const std::uint32_t pattern = shared.cm_sp_pattern.word(record);
    if (shared.layer1_wt_sp_ins.flag(record) && !std::has_single_bit(pattern + 1))
        refuse("its channel pattern {:#x} (cm_sp_pattern) has gaps, which are not modelled", pattern);
    const int pool_weight = fields.pool_wt_data(record);
    const int one = !is_float(invariant.input_type)            ? 0x0101
                    : invariant.input_type == DataType::bf16   ? 0x3F80
                    : invariant.input_type == DataType::f8e4m3 ? 0x3838
                    : invariant.input_type == DataType::f8e5m2 ? 0x3C3C
                                                               : 0x3C00;
    if (invariant.operation == DpuOperation::average_pool && pool_weight != one)
        refuse("its pooling weight {:#x} (pool_wt_data) is not modelled", pool_weight);

    // A max pool passes on the stored codes. Only the reference compiler's, which leave zm_input clear, take
    // the zero point off and add one back.
    const bool keeps_codes = invariant.operation == DpuOperation::max_pool && fields.zm_input.flag(record);
    DpuArithmetic arithmetic{
        .input_zero_point = keeps_codes ? 0 : fields.mpe_actbias(record),
        .weight_zero_point = fields.mpe_wtbias(record),
        .sums_squares = shared.workload_operation(record) == 3,
        .palettised = has_weights(invariant.operation) && shared.wt_plt_cfg.flag(record),
        .element_channels = decode_element_channels(fields, record, invariant.input_size.z),
        .dropped_value = fields.sp_value(record),
        .ppe = decode_ppe(platform, record, invariant),
    };
    if (invariant.input_sparse && invariant.first_tile_pixels != 0) {
        // A storage-element table is split in entries, and anything else in fours of them.
        const int elements = invariant.first_tile_pixels * (fields.num_ses_in_z_dir(record) + 1);
        if (shared.se_seg_size(record) != elements)
            require_field(shared.se_seg_size, record, "first tile's share of the input (se_seg_size)",
                          elements / 4);
    }
    if (arithmetic.palettised && fields.pallet.width == 0)
        refuse("its palettised weights are not modelled on {}", number(platform));
    for (int i = 0; i < std::ssize(arithmetic.palette); ++i)
        arithmetic.palette.at(i) = palette_entry(fields, i)(record);
    if (is_elementwise(invariant.operation)) decode_operand_scales(fields, record, invariant, arithmetic);
    return arithmetic;
}

// Weights in groups have a row for every few dozen, so each field must become one load.
[[gnu::flatten]] void decode_channel_scales(Bytes weight_table, std::span<ChannelScale> scales) {
    using namespace weight_row;
    for (std::size_t i = 0; i < scales.size(); ++i) {
        const Bytes row = weight_table.subspan(i * WeightRow::bytes, WeightRow::bytes);
        scales[i] = {read_f32(bias, row), read_f32(scale, row), bias.signed_value(row),
                     multiplier.signed_value(row), shift(row)};
    }
}

StorageElement decode_storage_element(Bytes entry) {
    return {16 * storage_element::offset.word(entry), storage_element::tile(entry)};
}

LookupTable decode_lookup_table(Bytes memory) {
    using namespace lookup_layout;
    if (memory.size() < first_line_byte) refuse("its lookup table is outside CMX");
    require_field(special_modes, memory, "lookup table's special mode");
    const auto half = [](const Field& field, Bytes at) { return static_cast<std::uint16_t>(field(at)); };

    LookupTable table{.odd = symmetric.flag(memory)};
    for (std::size_t i = 0; i < 8; ++i) {
        const Bytes at = memory.subspan(i * range_bytes);
        const LookupTable::Range range{half(range_value, at), half(range_low, at), half(range_high, at)};
        const bool unused = (range.low & 0x7FFF) > 0x7C00;  // NaN
        if (!unused) table.ranges.push_back(range);
    }
    std::size_t lines = 0;
    for (std::size_t i = 0; i < table.segments.size(); ++i) {
        const Bytes at = memory.subspan(first_segment_byte + i * segment_bytes);
        if (mantissa_bits(at) > 10) refuse("its lookup table indexes by {} mantissa bits", mantissa_bits(at));
        table.segments.at(i) = {first_line(at), mantissa_bits(at)};
        lines = std::max<std::size_t>(lines, first_line(at) + (1 << mantissa_bits(at)));
    }
    if (memory.size() < first_line_byte + lines * line_bytes) refuse("its lookup table is outside CMX");
    for (std::size_t i = 0; i < lines; ++i) {
        const Bytes at = memory.subspan(first_line_byte + i * line_bytes);
        table.lines.push_back({half(slope, at), half(intercept, at)});
    }
    return table;
}

}  // namespace vpu
