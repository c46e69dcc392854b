#pragma once

#include <array>

#include "models/isa/barrier_fields.h"
#include "models/isa/platform.h"

// Fields are {byte, bit, width}, and keep the names that Intel's register descriptions give them.

namespace vpu {

struct XyzFields {
    Field x, y, z;
};

struct InvariantLayout {
    Field se_addr, sparsity_addr, sp_seg_size, se_seg_size, cm_sp_pattern;
    Field kernel_y, kernel_x, wt_plt_cfg, act_dense, wt_dense, stride_y_en, stride_y;
    Field layer1_wt_sp_ins, layer1_cmp_en, sp_se_tbl_segment, weight_start;
    XyzFields tensor_size;
    Field tensor_cmp_size, tensor_start, tensor2_start, wmode, amode, stride, dw_input, workload_operation;
    Field elop_wload, pool_wt_rd_dis, elop_operation, act_offset, dw_3x3s1_opt_dis, wt_offset;
    Field dtype, write_sp, mode, swizzle_key, permutation;
    XyzFields te_dim;
    Field sp_base, output_base;
    std::array<Field, 3> cast_enable, cast_offset;
    Field ppe_mode, ppe_i32_convert, ppe_fp_convert, ppe_fp_bypass;
    BarrierFields barriers;
    Field start_after, clean_after;
};

constexpr InvariantLayout invariant_3720{
    .se_addr{0, 0, 32},
    .sparsity_addr{4, 0, 32},
    .sp_seg_size{32, 0, 14},
    .se_seg_size{32, 14, 18},
    .cm_sp_pattern{44, 13, 16},
    .kernel_y{48, 5, 4},
    .kernel_x{48, 9, 4},
    .wt_plt_cfg{48, 13, 2},
    .act_dense{48, 15, 1},
    .wt_dense{48, 16, 1},
    .stride_y_en{48, 17, 1},
    .stride_y{48, 18, 3},
    .layer1_wt_sp_ins{48, 23, 1},
    .layer1_cmp_en{48, 24, 1},
    .sp_se_tbl_segment{48, 29, 1},
    .weight_start{60, 0, 32},
    .tensor_size{{64, 0, 14}, {64, 14, 14}, {68, 0, 14}},
    .tensor_start{72, 0, 32},
    .wmode{76, 0, 4},
    .amode{76, 4, 4},
    .stride{76, 8, 3},
    .dw_input{76, 12, 1},
    .workload_operation{76, 14, 2},
    .elop_wload{88, 0, 1},
    .pool_wt_rd_dis{88, 26, 1},
    .act_offset{92, 0, 32},
    .wt_offset{116, 0, 32},
    .dtype{120, 0, 4},
    .write_sp{120, 15, 1},
    .mode{120, 18, 2},
    .swizzle_key{120, 21, 3},
    .permutation{120, 27, 3},
    .te_dim{{140, 0, 13}, {136, 0, 13}, {136, 13, 13}},
    .sp_base{148, 0, 32},
    .output_base{160, 0, 32},
    .cast_enable{{{176, 0, 1}, {180, 0, 1}, {184, 0, 1}}},
    .cast_offset{{{176, 4, 28}, {180, 4, 28}, {184, 4, 28}}},
    .ppe_i32_convert{240, 8, 2},
    .ppe_fp_convert{256, 0, 3},
    .ppe_fp_bypass{256, 3, 1},
    .barriers{.wait{264, 0, 64}, .post{272, 0, 64}},
    .start_after{288, 0, 32},
    .clean_after{292, 0, 32},
};

constexpr InvariantLayout invariant_4000{
    .se_addr{20, 0, 32},
    .sparsity_addr{24, 0, 32},
    .cm_sp_pattern{32, 13, 16},
    .kernel_y{36, 5, 4},
    .kernel_x{36, 9, 4},
    .wt_plt_cfg{36, 13, 2},
    .act_dense{36, 15, 1},
    .wt_dense{36, 16, 1},
    .stride_y_en{36, 17, 1},
    .stride_y{36, 18, 3},
    .layer1_wt_sp_ins{36, 23, 1},
    .layer1_cmp_en{36, 24, 1},
    .tensor_size{{40, 0, 14}, {40, 14, 14}, {44, 0, 14}},
    .tensor_cmp_size{44, 23, 4},
    .tensor_start{48, 0, 32},
    .tensor2_start{212, 0, 32},
    .wmode{52, 0, 4},
    .amode{52, 4, 4},
    .stride{52, 8, 3},
    .dw_input{52, 12, 1},
    .workload_operation{52, 14, 2},
    .elop_wload{64, 0, 1},
    .pool_wt_rd_dis{64, 26, 1},
    .elop_operation{64, 27, 3},
    .act_offset{68, 0, 32},
    .dw_3x3s1_opt_dis{88, 25, 1},
    .wt_offset{92, 0, 32},
    .dtype{96, 0, 3},
    .write_sp{96, 15, 1},
    .mode{96, 18, 2},
    .swizzle_key{96, 21, 3},
    .permutation{96, 27, 3},
    .te_dim{{116, 0, 13}, {112, 0, 13}, {112, 13, 13}},
    .sp_base{124, 0, 32},
    .output_base{188, 0, 32},
    .ppe_mode{168, 0, 2},
    .ppe_i32_convert{168, 8, 2},
    .ppe_fp_convert{184, 0, 3},
    .ppe_fp_bypass{184, 3, 1},
    .start_after{328, 0, 32},
    .clean_after{332, 0, 32},
};

struct VariantLayout {
    Field invariant;  ///< 3720: an address; later: an offset in units of 32 bytes
    XyzFields workload_size, workload_start;
    Field pad_count_up, pad_count_left, pad_count_down, pad_count_right;
    Field nthw_ntk, dense_se, swizzle_key, se_only_en, sb_read_en, tensor2_act_dense, wt_swizzle_key;
    Field next_sram_job_valid, next_sram_job_addr;
    BarrierFields barriers;
    XyzFields te_beg, te_end;
    Field weight_start;
    Field invariant_index, cluster;
};

constexpr VariantLayout variant_3720{
    .invariant{44, 0, 32},
    .workload_size{{0, 0, 14}, {0, 14, 14}, {4, 0, 14}},
    .workload_start{{8, 0, 14}, {8, 14, 14}, {12, 0, 14}},
    .pad_count_up{4, 14, 3},
    .pad_count_left{4, 17, 3},
    .pad_count_down{4, 20, 3},
    .pad_count_right{4, 23, 3},
    .nthw_ntk{16, 0, 2},
    .dense_se{16, 4, 1},
    .swizzle_key{16, 6, 3},
    .wt_swizzle_key{16, 27, 3},
    .te_beg{{32, 0, 13}, {28, 0, 13}, {28, 13, 13}},
    .te_end{{24, 0, 13}, {20, 0, 13}, {20, 13, 13}},
    .weight_start{52, 0, 32},
    .invariant_index{48, 0, 32},
    .cluster{60, 0, 8},
};

constexpr VariantLayout variant_4000{
    .invariant{0, 0, 16},
    .workload_size{{4, 0, 14}, {4, 14, 14}, {8, 0, 14}},
    .workload_start{{12, 0, 14}, {12, 14, 14}, {16, 0, 14}},
    .pad_count_up{8, 14, 3},
    .pad_count_left{8, 17, 3},
    .pad_count_down{8, 20, 3},
    .pad_count_right{8, 23, 3},
    .nthw_ntk{20, 0, 2},
    .dense_se{20, 4, 1},
    .swizzle_key{20, 6, 3},
    .se_only_en{20, 18, 1},
    .sb_read_en{20, 22, 1},
    .tensor2_act_dense{20, 23, 1},
    .wt_swizzle_key{20, 27, 3},
    .next_sram_job_valid{28, 15, 1},
    .next_sram_job_addr{28, 16, 16},
    .barriers{.wait{32, 0, 64}, .post{48, 0, 64}, .wait_high{40, 0, 64}, .post_high{56, 0, 64}},
    .te_beg{{168, 0, 13}, {164, 0, 13}, {164, 13, 13}},
    .te_end{{176, 0, 13}, {172, 0, 13}, {172, 13, 13}},
    .weight_start{188, 0, 32},
    .invariant_index{200, 0, 32},
};

constexpr const InvariantLayout& invariant_layout(Platform platform) {
    return platform == Platform::npu3720 ? invariant_3720 : invariant_4000;
}

constexpr const VariantLayout& variant_layout(Platform platform) {
    return platform == Platform::npu3720 ? variant_3720 : variant_4000;
}

/// 4000 and later: a variant holds these records.
namespace halo_region {
constexpr std::size_t count = 6;
constexpr std::size_t first_byte = 64;
constexpr std::size_t bytes = 16;
constexpr Field sp_adr_offset{0, 0, 22};
constexpr Field tile_select{0, 22, 7};
constexpr Field enable{0, 31, 1};
constexpr Field ac_adr_offset{4, 0, 22};
constexpr Field target_width_lsb{4, 22, 10};
constexpr Field begin_x{8, 0, 13};
constexpr Field begin_y{8, 13, 13};
constexpr Field target_width_msb{8, 26, 4};
constexpr Field end_x{12, 0, 13};
constexpr Field end_y{12, 13, 13};
}  // namespace halo_region

namespace weight_row {
constexpr Field weights_offset{0, 0, 24};
constexpr Field map_offset{4, 0, 24};
constexpr Field scale{8, 0, 32};
constexpr Field bias{12, 0, 32};
}  // namespace weight_row

}  // namespace vpu
