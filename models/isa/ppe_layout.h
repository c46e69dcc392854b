#pragma once

#include "models/isa/field.h"
#include "models/isa/platform.h"

// The fields that matter only to a task's values. `dpu_layout.h` has those that its timing needs too, and
// `unread_fields.cpp` the rest.

namespace vpu {

struct ArithmeticLayout {
    Field se_z_split, num_ses_in_z_dir, npo2_se_z_split_enable, npo2_se_size;
    Field dw_wt_sp_ins, zm_input, pool_wt_data, sp_value, write_ac;
    Field mpe_wtbias, mpe_actbias, elop_scale_b, elop_scale_a, ppe_g8_bias_c, ppe_bias;
    Field ppe_scale_shift, ppe_scale_round, ppe_scale_mult, ppe_scale_override, ppe_fp_scale_override;
    Field ppe_prelu_shift, ppe_prelu_mult, ppe_scale_hclamp, ppe_scale_lclamp, ppe_fp16_clamp, ppe_sb_dtype;
    Field ppe_fp_bias, ppe_fp_scale, ppe_fp_prelu, ppe_bf16_round, ppe_fp_prelu_en, ppe_lut_ptr;
    Field pallet;  ///< the first of 16 entries
};

constexpr ArithmeticLayout arithmetic_3720{
    .se_z_split{44, 0, 4},
    .num_ses_in_z_dir{44, 4, 9},
    .dw_wt_sp_ins{48, 22, 1},
    .zm_input{76, 11, 1},
    .pool_wt_data{88, 4, 16},
    .sp_value{120, 5, 8},
    .write_ac{120, 17, 1},
    .mpe_wtbias{188, 0, 8},
    .mpe_actbias{188, 8, 8},
    .elop_scale_b{196, 0, 16},
    .elop_scale_a{196, 16, 16},
    .ppe_g8_bias_c{200, 0, 9},
    .ppe_bias{204, 0, 32},
    .ppe_scale_shift{208, 2, 6},
    .ppe_scale_round{208, 10, 2},
    .ppe_scale_mult{208, 16, 16},
    .ppe_scale_override{212, 0, 1},
    .ppe_fp_scale_override{212, 1, 1},
    .ppe_prelu_shift{216, 8, 5},
    .ppe_prelu_mult{216, 16, 11},
    .ppe_scale_hclamp{228, 0, 32},
    .ppe_scale_lclamp{232, 0, 32},
    .ppe_fp16_clamp{240, 7, 1},
    .ppe_fp_bias{244, 0, 32},
    .ppe_fp_scale{248, 0, 32},
    .ppe_fp_prelu{252, 0, 32},
    .ppe_bf16_round{256, 4, 1},
    .ppe_fp_prelu_en{256, 5, 1},
};

constexpr ArithmeticLayout arithmetic_4000{
    .se_z_split{32, 0, 4},
    .num_ses_in_z_dir{32, 4, 9},
    .npo2_se_z_split_enable{32, 29, 1},
    .npo2_se_size{44, 14, 9},
    .dw_wt_sp_ins{36, 22, 1},
    .zm_input{52, 11, 1},
    .pool_wt_data{64, 4, 16},
    .sp_value{96, 5, 8},
    .write_ac{96, 17, 1},
    .mpe_wtbias{128, 0, 8},
    .mpe_actbias{128, 8, 8},
    .elop_scale_b{136, 0, 16},
    .elop_scale_a{136, 16, 16},
    .ppe_g8_bias_c{140, 0, 9},
    .ppe_bias{144, 0, 32},
    .ppe_scale_shift{148, 2, 6},
    .ppe_scale_round{148, 10, 2},
    .ppe_scale_mult{148, 16, 16},
    .ppe_scale_override{152, 0, 1},
    .ppe_fp_scale_override{152, 1, 1},
    .ppe_prelu_shift{156, 8, 5},
    .ppe_prelu_mult{156, 16, 11},
    .ppe_scale_hclamp{160, 0, 32},
    .ppe_scale_lclamp{164, 0, 32},
    .ppe_fp16_clamp{168, 7, 1},
    .ppe_sb_dtype{168, 10, 2},
    .ppe_fp_bias{172, 0, 32},
    .ppe_fp_scale{176, 0, 32},
    .ppe_fp_prelu{180, 0, 32},
    .ppe_bf16_round{184, 4, 1},
    .ppe_fp_prelu_en{184, 5, 1},
    .ppe_lut_ptr{216, 0, 16},
    .pallet{224, 0, 16},
};

constexpr const ArithmeticLayout& arithmetic_layout(Platform platform) {
    return platform == Platform::npu3720 ? arithmetic_3720 : arithmetic_4000;
}

constexpr Field palette_entry(const ArithmeticLayout& fields, int index) {
    return {static_cast<std::uint16_t>(fields.pallet.byte + 2 * index), 0, fields.pallet.width};
}

/// What a row of the weight table holds for the integer PPE, in place of an fp32 scale.
namespace weight_row {
constexpr Field shift{8, 8, 6};
constexpr Field multiplier{8, 16, 16};
}  // namespace weight_row

namespace storage_element {
constexpr Field tile{0, 0, 9};
constexpr Field offset{0, 9, 20};  ///< in units of 16 bytes
}  // namespace storage_element

/// The PPE's lookup table. The fields are those of the first record of their kind.
namespace lookup_layout {
constexpr std::size_t range_bytes = 6, segment_bytes = 2, line_bytes = 4;
constexpr std::size_t first_segment_byte = 64, first_line_byte = 192;
constexpr Field range_value{0, 0, 16}, range_low{2, 0, 16}, range_high{4, 0, 16};
constexpr Field symmetric{48, 0, 1}, special_modes{48, 1, 3};
constexpr Field first_line{0, 0, 10}, mantissa_bits{0, 10, 6};
constexpr Field slope{0, 0, 16}, intercept{2, 0, 16};
}  // namespace lookup_layout

}  // namespace vpu
