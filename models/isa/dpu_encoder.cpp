#include <utility>

#include "models/isa/arithmetic_encoder.h"
#include "models/isa/encoders.h"
#include "models/isa/wide_layout.h"

namespace vpu {
namespace {

constexpr std::uint32_t pointer_unit = 1U << registers::pointer_shift;

void encode_xyz(RecordWriter& record, const XyzFields& fields, Xyz value, int minus = 0) {
    record.set(fields.x, value.x - minus);
    record.set(fields.y, value.y - minus);
    record.set(fields.z, value.z - minus);
}

void encode_operation(RecordWriter& record, DpuOperation operation) {
    using enum DpuOperation;
    const InvariantLayout& fields = invariant_4000;
    if (is_elementwise(operation)) {
        record.set(fields.elop_wload, true);
        record.set(fields.elop_operation, static_cast<int>(operation) - static_cast<int>(add));
    }
    if (operation == max_pool) record.set(fields.workload_operation, 2);
    record.set(fields.dw_input, operation == depthwise || operation == max_pool || operation == average_pool);
    record.set(fields.pool_wt_rd_dis, !has_weights(operation) && !is_elementwise(operation));
}

int encode_operand_type(DataType type) {
    using enum DataType;
    static constexpr std::array types{f16, u8, i8, i4, i2, bf16, u4, u1};
    const auto* found = std::ranges::find(types, type);
    if (found == types.end()) refuse("a DPU cannot read the type {}", name(type));
    return static_cast<int>(found - types.begin());
}

/// The register holds only the width, as a power of two.
int encode_output_type(DataType type) {
    if (type == DataType::unknown || bits(type) > 32) refuse("a DPU cannot write the type {}", name(type));
    return std::countr_zero(static_cast<unsigned>(bits(type)));
}

void encode_input(RecordWriter& record, const DpuInvariant& task) {
    const InvariantLayout& fields = invariant_4000;
    encode_xyz(record, fields.tensor_size, task.input_size);
    record.set(fields.amode, encode_operand_type(task.input_type));
    const std::uint32_t base = is_elementwise(task.operation) ? task.operand_base : task.input_offset;
    record.set(fields.act_offset, base);
    record.set_in_units(fields.tensor_start, task.input_offset - base, 16);

    const auto is_reduced = [&](int channels) { return channels != 0 && channels != task.input_size.z; };
    if (is_reduced(task.stored_channels)) {
        record.set(fields.layer1_cmp_en, true);
        if (task.stored_channels != 4) record.set(fields.tensor_cmp_size, task.stored_channels);
    }
    if (is_reduced(task.weighted_channels)) {
        record.set(fields.layer1_wt_sp_ins, true);
        record.set(fields.cm_sp_pattern, (1ULL << std::min(task.weighted_channels, 32)) - 1);
    }
    record.set(fields.act_dense, !task.input_sparse);
    record.set(fields.sparsity_addr, task.input_map_offset);
    record.set(fields.se_addr, task.element_table_offset);
}

void encode_output(RecordWriter& record, const DpuInvariant& task) {
    const InvariantLayout& fields = invariant_4000;
    encode_xyz(record, fields.te_dim, task.output_size, 1);
    record.set(fields.dtype, encode_output_type(task.output_type));
    record.set(fields.permutation, task.permutation);
    record.set(fields.output_base, task.output_offset);
    record.set(fields.swizzle_key, task.output_swizzle);
    record.set(fields.write_sp, task.output_sparse);
    record.set(fields.sp_base, task.output_map_offset);
    record.set(fields.mode, task.superdense);
}

void encode_halo(RecordWriter& record, std::size_t index, const Halo& halo) {
    using namespace halo_region;
    const auto at = [&](Field field) {
        field.byte += first_byte + index * bytes;
        return field;
    };
    record.set(at(enable), true);
    record.set(at(tile_select), halo.tiles);
    record.set(at(begin_x), halo.begin_x);
    record.set(at(begin_y), halo.begin_y);
    record.set(at(end_x), halo.end_x);
    record.set(at(end_y), halo.end_y);
    record.set(at(target_width_lsb), halo.target_width & target_width_lsb.mask());
    record.set(at(target_width_msb), halo.target_width >> target_width_lsb.width);
    record.set_signed(at(ac_adr_offset), halo.data_shift);
    record.set_signed(at(sp_adr_offset), halo.map_shift);
}

void encode_wide_halos(RecordWriter& record, std::span<const Halo> halos) {
    using namespace wide::halo_row;
    if (halos.size() > most) refuse("a DPU variant cannot have {} halos", halos.size());
    record.set(variant_tag, wide::tag);
    record.set(count, halos.size());
    for (std::size_t row = 0; row < halos.size(); ++row) {
        const Halo& halo = halos[row];
        const auto at = [&](Field field) {
            field.byte += first_byte(row);
            return field;
        };
        record.set(at(tiles), halo.tiles);
        record.set(at(begin_x), halo.begin_x);
        record.set(at(begin_y), halo.begin_y);
        record.set(at(end_x), halo.end_x);
        record.set(at(end_y), halo.end_y);
        record.set(at(target_width), halo.target_width);
        record.set_signed(at(data_shift), halo.data_shift);
        record.set_signed(at(map_shift), halo.map_shift);
    }
}

bool needs_wide_form(std::span<const Halo> halos) {
    return halos.size() > halo_region::count || std::ranges::any_of(halos, [](const Halo& halo) {
               return halo.tiles >> real_max_tiles != 0 ||
                      std::cmp_greater_equal(std::abs(halo.data_shift), real_cmx_window_bytes);
           });
}

}  // namespace

int encoded_slots(const DpuVariant& variant) {
    return variant.halos.size() > wide::halo_row::in_first_slot && needs_wide_form(variant.halos) ? 2 : 1;
}

Record encode_invariant(Platform platform, const DpuInvariant& task, const DpuArithmetic& arithmetic) {
    const InvariantLayout& fields = invariant_4000;
    RecordWriter record(dpu_invariant_bytes(Platform::npu4000), "a DPU invariant");
    encode_operation(record, task.operation);
    record.set(fields.kernel_x, task.window.kernel_x);
    record.set(fields.kernel_y, task.window.kernel_y);
    record.set(fields.stride, task.window.stride_x - 1);
    record.set(fields.stride_y_en, task.window.stride_y != task.window.stride_x);
    record.set(fields.stride_y, task.window.stride_y - 1);
    encode_input(record, task);

    const bool has_operand = has_weights(task.operation) || is_elementwise(task.operation);
    record.set(fields.wmode, encode_operand_type(has_operand ? task.weight_type : task.input_type));
    record.set(fields.wt_dense, !task.weights_sparse);
    record.set(fields.wt_offset, task.weight_base);
    encode_output(record, task);
    encode_arithmetic(record, platform, task, arithmetic);
    if (task.window_bytes > real_cmx_window_bytes) record.set(wide::invariant_tag, wide::tag);
    return record.take();
}

Record encode_variant(const DpuVariant& variant, const DpuInvariant& task, std::uint32_t invariant_offset) {
    const VariantLayout& fields = variant_4000;
    RecordWriter record(encoded_slots(variant) * dpu_variant_bytes(Platform::npu4000), "a DPU variant");
    record.set_in_units(fields.invariant, invariant_offset, pointer_unit);
    encode_xyz(record, fields.workload_start, variant.input.start);
    encode_xyz(record, fields.workload_size, variant.input.size);
    const auto& [start, size] = variant.output;
    encode_xyz(record, fields.te_beg, start);
    encode_xyz(record, fields.te_end, {start.x + size.x, start.y + size.y, start.z + size.z}, 1);
    record.set(fields.pad_count_up, variant.padding.top);
    record.set(fields.pad_count_down, variant.padding.bottom);
    record.set(fields.pad_count_left, variant.padding.left);
    record.set(fields.pad_count_right, variant.padding.right);
    record.set(fields.nthw_ntk, variant.mode == MpeMode::cuboid_16x16 ? 3 : static_cast<int>(variant.mode));
    record.set(fields.swizzle_key, variant.input_swizzle);
    record.set(fields.wt_swizzle_key, variant.weight_swizzle);
    record.set(fields.dense_se, !variant.uses_element_table);
    record.set(fields.se_only_en, task.input_sparse && !variant.uses_input_map);
    if (is_elementwise(task.operation)) {
        record.set_in_units(fields.weight_start, variant.weight_offset - task.operand_base, 16);
    } else {
        record.set(fields.weight_start, variant.weight_offset);
    }
    if (needs_wide_form(variant.halos)) {
        encode_wide_halos(record, variant.halos);
    } else {
        for (std::size_t i = 0; i < variant.halos.size(); ++i) encode_halo(record, i, variant.halos[i]);
    }
    record.set_barriers(fields.barriers, variant.barriers);
    record.set(fields.next_sram_job_valid, variant.next_offset != 0);
    record.set_in_units(fields.next_sram_job_addr, variant.next_offset, pointer_unit);
    return record.take();
}

}  // namespace vpu
