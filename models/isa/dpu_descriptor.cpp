#include "models/isa/dpu_descriptor.h"

#include <utility>

#include "models/isa/address_map.h"
#include "models/isa/wide_layout.h"
#include "models/support/error.h"

namespace vpu {
namespace {

Xyz read_xyz(const XyzFields& fields, Bytes record, int plus = 0) {
    return {fields.x(record) + plus, fields.y(record) + plus, fields.z(record) + plus};
}

DpuOperation decode_operation(const InvariantLayout& fields, Bytes record) {
    using enum DpuOperation;
    if (fields.elop_wload.flag(record)) {
        const int code = fields.elop_operation(record);
        if (code > 2) refuse("its elementwise operation {} is not modelled", code);
        return std::array{add, subtract, multiply}.at(code);
    }
    if (fields.workload_operation(record) == 2) return max_pool;
    const bool weightless = fields.pool_wt_rd_dis.flag(record);
    if (fields.dw_input.flag(record)) return weightless ? average_pool : depthwise;
    return weightless ? channel_sum : convolution;
}

DataType decode_operand_type(int code) {
    using enum DataType;
    static constexpr std::array types{f16, u8, i8, i4, i2, bf16, u4, u1, f8e5m2, f8e4m3};
    if (code >= std::ssize(types)) refuse("its operand type {} is unknown", code);
    return types.at(code);
}

/// The output register gives a width; whether that holds a float follows from the PPE's last conversion.
DataType decode_output_type(Platform platform, const InvariantLayout& fields, Bytes record) {
    using enum DataType;
    static constexpr std::array types_3720{f16, u8, u8, i8, i32, i4, i2, unknown, u1};
    static constexpr std::array types_4000{u1, i2, i4, u8, f16, i32, unknown, unknown, unknown};
    const int code = fields.dtype(record);
    const auto& types = platform == Platform::npu3720 ? types_3720 : types_4000;
    const DataType type = code < std::ssize(types) ? types.at(code) : unknown;
    if (type == unknown) refuse("its output type {} is unknown", code);

    const int conversion = fields.ppe_fp_bypass.flag(record) ? -1 : fields.ppe_fp_convert(record);
    if (type == i32 && conversion == 0) return f32;
    if (type == f16 && conversion == 2) return bf16;
    if (type == u8 && (conversion == 3 || conversion == 5)) return conversion == 3 ? f8e5m2 : f8e4m3;
    return type;
}

void decode_input(const InvariantLayout& fields, Bytes record, DpuInvariant& task) {
    task.input_size = read_xyz(fields.tensor_size, record);
    task.input_type = decode_operand_type(fields.amode(record));
    task.operand_base = task.in_tile(fields.act_offset.word(record));
    task.input_offset = task.operand_base;
    if (is_elementwise(task.operation)) task.input_offset += 16 * fields.tensor_start.word(record);
    task.second_operand_offset =
        task.operand_base + 16 * (fields.weight_start.word(record) + fields.tensor2_start.word(record));

    task.stored_channels = task.weighted_channels = task.input_size.z;
    if (fields.layer1_cmp_en.flag(record)) task.stored_channels = 4;
    if (fields.tensor_cmp_size.flag(record)) task.stored_channels = fields.tensor_cmp_size(record);
    if (fields.layer1_wt_sp_ins.flag(record))
        task.weighted_channels = std::popcount(fields.cm_sp_pattern.word(record));

    task.input_sparse = !fields.act_dense.flag(record);
    task.input_map_offset = task.in_tile(fields.sparsity_addr.word(record));
    task.element_table_offset = task.in_tile(fields.se_addr.word(record));
    if (!fields.sp_se_tbl_segment.flag(record)) return;
    // The first tile's share of the map is in units of 128 bits. The other size's unit depends on the
    // variant.
    task.first_tile_pixels = task.input_sparse && fields.sp_seg_size.flag(record)
                                 ? 128 * fields.sp_seg_size(record) / std::max(task.input_size.z, 1)
                                 : 4 * fields.se_seg_size(record);
}

void decode_weights(const InvariantLayout& fields, Bytes record, DpuInvariant& task) {
    const bool has_operand = has_weights(task.operation) || is_elementwise(task.operation);
    task.weight_type = has_operand ? decode_operand_type(fields.wmode(record)) : task.input_type;
    const int palette = fields.wt_plt_cfg(record);
    task.weight_bits = palette != 0 ? 1 << (palette - 1) : bits(task.weight_type);
    task.weights_sparse = has_weights(task.operation) && !fields.wt_dense.flag(record);
    task.weight_base = task.in_tile(fields.wt_offset.word(record));
}

void decode_output(Platform platform, const InvariantLayout& fields, Bytes record, DpuInvariant& task) {
    if (fields.permutation(record) > 5)
        refuse("its output permutation {} is unknown", fields.permutation(record));
    task.output_size = read_xyz(fields.te_dim, record, 1);
    task.output_type = decode_output_type(platform, fields, record);
    task.permutation = static_cast<Permutation>(fields.permutation(record));
    task.output_offset = task.in_tile(fields.output_base.word(record));
    task.output_swizzle = fields.swizzle_key(record);
    task.output_sparse = fields.write_sp.flag(record);
    task.output_map_offset = task.in_tile(fields.sp_base.word(record));
    task.superdense = fields.mode.flag(record);
    for (std::size_t i = 0; i < task.cast_offsets.size(); ++i) {
        if (!fields.cast_enable.at(i).flag(record)) continue;
        task.cast_offsets.at(task.casts++) = 16 * fields.cast_offset.at(i).signed_value(record);
    }
    task.uses_lookup_table = fields.ppe_mode(record) == 2;
}

Halo decode_halo(Bytes record) {
    using namespace halo_region;
    const auto half = [&](const Field& field) { return static_cast<std::uint16_t>(field(record)); };
    return {.tiles = half(tile_select),
            .begin_x = half(begin_x),
            .begin_y = half(begin_y),
            .end_x = half(end_x),
            .end_y = half(end_y),
            .target_width = static_cast<std::uint16_t>(half(target_width_lsb) | half(target_width_msb) << 10),
            .data_shift = ac_adr_offset.signed_value(record),
            .map_shift = sp_adr_offset.signed_value(record)};
}

bool has_wide_halos(Bytes variant) { return wide::halo_row::variant_tag.word(variant) == wide::tag; }

std::vector<Halo> decode_wide_halos(Bytes variant) {
    using namespace wide::halo_row;
    std::vector<Halo> halos(count.word(variant));
    if (halos.size() > most || (halos.size() > in_first_slot && variant.size() < 2 * slot_bytes))
        refuse("it has {} halos, which do not fit its record", halos.size());
    for (std::size_t i = 0; i < halos.size(); ++i) {
        const Bytes row = variant.subspan(first_byte(i), bytes);
        const auto half = [&](const Field& field) { return static_cast<std::uint16_t>(field(row)); };
        halos[i] = {half(tiles),
                    half(begin_x),
                    half(begin_y),
                    half(end_x),
                    half(end_y),
                    half(target_width),
                    data_shift.signed_value(row),
                    map_shift.signed_value(row)};
    }
    return halos;
}

std::vector<Halo> decode_halos(Bytes variant) {
    using namespace halo_region;
    if (has_wide_halos(variant)) return decode_wide_halos(variant);
    std::vector<Halo> halos;
    for (std::size_t i = 0; i < count; ++i) {
        const Bytes region = variant.subspan(first_byte + i * bytes);
        if (enable.flag(region) && tile_select.flag(region)) halos.push_back(decode_halo(region));
    }
    return halos;
}

MpeMode decode_mode(int code) {
    if (code == 2) refuse("its MPE mode 2 is unknown");
    return code == 3 ? MpeMode::cuboid_16x16 : static_cast<MpeMode>(code);
}

int checked_swizzle(int key) {
    if (key > 5) refuse("its swizzle key {} is unknown", key);
    return key;
}

}  // namespace

std::string_view name(DpuOperation operation) {
    static constexpr std::array names{"conv",        "dwconv", "maxpool",  "avgpool",
                                      "channel-sum", "add",    "subtract", "multiply"};
    return names.at(static_cast<std::size_t>(operation));
}

std::string_view name(MpeMode mode) {
    static constexpr std::array names{"CUBOID_8x16", "CUBOID_4x16", "CUBOID_16x16"};
    return names.at(static_cast<std::size_t>(mode));
}

std::string_view name(Permutation permutation) {
    static constexpr std::array names{"NHWC", "NWHC", "NWCH", "NCWH", "NHCW", "NCHW"};
    return names.at(static_cast<std::size_t>(permutation));
}

std::size_t dpu_variant_bytes(Platform platform, Bytes first_slot) {
    using namespace wide::halo_row;
    const bool takes_two =
        platform != Platform::npu3720 && has_wide_halos(first_slot) && count.word(first_slot) > in_first_slot;
    return dpu_variant_bytes(platform) * (takes_two ? 2 : 1);
}

Address invariant_address(Platform platform, Bytes variant, int tile) {
    const std::uint32_t pointer = variant_layout(platform).invariant.word(variant);
    return platform == Platform::npu3720 ? pointer
                                         : cmx_address(platform, tile, pointer << registers::pointer_shift);
}

DpuInvariant decode_invariant(Platform platform, Bytes record) {
    const InvariantLayout& fields = invariant_layout(platform);
    DpuInvariant task{.operation = decode_operation(fields, record)};
    if (platform != Platform::npu3720 && wide::invariant_tag.word(record) == wide::tag)
        task.window_bytes = cmx_window_bytes;
    const int stride = fields.stride(record) + 1;
    task.window = {.kernel_x = std::max(fields.kernel_x(record), 1),
                   .kernel_y = std::max(fields.kernel_y(record), 1),
                   .stride_x = stride,
                   .stride_y = fields.stride_y_en.flag(record) ? fields.stride_y(record) + 1 : stride};
    task.window_reuse_disabled = fields.dw_3x3s1_opt_dis.flag(record);
    decode_input(fields, record, task);
    decode_weights(fields, record, task);
    decode_output(platform, fields, record, task);
    checked_swizzle(task.output_swizzle);
    task.barriers = fields.barriers.read(record);
    return task;
}

DpuVariant decode_variant(Platform platform, Bytes record, const DpuInvariant& invariant) {
    const VariantLayout& fields = variant_layout(platform);
    const Xyz first = read_xyz(fields.te_beg, record);
    const Xyz end = read_xyz(fields.te_end, record, 1);
    if (end.x <= first.x || end.y <= first.y || end.z <= first.z)
        refuse("its output box ends before it begins");

    DpuVariant variant{
        .input = {read_xyz(fields.workload_start, record), read_xyz(fields.workload_size, record)},
        .output = {first, {end.x - first.x, end.y - first.y, end.z - first.z}},
        .padding = {fields.pad_count_up(record), fields.pad_count_down(record), fields.pad_count_left(record),
                    fields.pad_count_right(record)},
        .mode = decode_mode(fields.nthw_ntk(record)),
        .input_swizzle = checked_swizzle(fields.swizzle_key(record)),
        .weight_swizzle = checked_swizzle(fields.wt_swizzle_key(record)),
        .uses_element_table = !fields.dense_se.flag(record),
        .uses_input_map = invariant.input_sparse && !fields.se_only_en.flag(record),
        .weight_offset = invariant.in_tile(fields.weight_start.word(record)),
    };
    const bool elementwise = is_elementwise(invariant.operation);
    if (platform == Platform::npu3720) {
        if (elementwise) variant.weight_offset = invariant.second_operand_offset;
        variant.barriers = invariant.barriers;
        return variant;
    }

    if (elementwise && fields.sb_read_en.flag(record)) {
        variant.scale_table_offset = std::exchange(variant.weight_offset, invariant.second_operand_offset);
    } else if (elementwise) {
        variant.weight_offset = invariant.operand_base + 16 * fields.weight_start.word(record);
    }
    variant.barriers = fields.barriers.read(record);
    variant.halos = decode_halos(record);
    if (fields.next_sram_job_valid.flag(record)) {
        variant.next_offset = fields.next_sram_job_addr.word(record) << registers::pointer_shift;
    }
    return variant;
}

[[gnu::flatten]] WeightRow decode_weight_row(Bytes row) {
    using namespace weight_row;
    row = row.first(WeightRow::bytes);  // a known size lets each field become one load
    return {weights_offset.word(row), map_offset.word(row), scale.word(row), bias.word(row)};
}

}  // namespace vpu
