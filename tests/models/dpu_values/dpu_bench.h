#pragma once

#include <cstring>

#include "models/dpu_values/dpu_values.h"
#include "models/isa/ppe_layout.h"
#include "support/descriptors.h"

namespace vpu::test {

constexpr std::uint32_t table_at = 0x0000, weights_at = 0x1000, weight_map_at = 0x18000;
constexpr std::uint32_t input_at = 0x1C000, second_at = 0x24000, input_map_at = 0x2C000,
                        elements_at = 0x2D000;
constexpr std::uint32_t lookup_at = 0x2E000, output_map_at = 0x2F000, output_at = 0x30000,
                        tile_bytes = 0x40000;

inline std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }

/// Two small tiles and one variant. It starts as a u8 pointwise convolution of one pixel, with 16 channels
/// in and out, whose PPE only clamps to u8.
struct DpuBench {
    explicit DpuBench(Platform generation = Platform::npu4000)
        : platform(generation),
          task(invariant_layout(platform)),
          box(variant_layout(platform)),
          math(arithmetic_layout(platform)),
          invariant(invariant_record(platform)),
          variant(variant_record(platform)) {
        set({{task.act_offset, input_at},
             {task.output_base, output_at},
             {task.sparsity_addr, input_map_at},
             {task.se_addr, elements_at},
             {task.sp_base, output_map_at},
             {task.ppe_mode, one_stage() ? 1 : 0},
             {task.ppe_fp_bypass, one_stage() ? 0 : 1},
             {math.write_ac, 1},
             {math.pool_wt_data, 0x0101},
             {math.elop_scale_a, 1},
             {math.elop_scale_b, 1},
             {math.ppe_scale_override, 1},
             {math.ppe_scale_mult, 1},
             {math.ppe_prelu_mult, 1},
             {math.ppe_fp_scale_override, 1},
             {math.ppe_fp_scale, bits_of(1)},
             {math.ppe_sb_dtype, 2},
             {math.ppe_lut_ptr, lookup_at / 32},
             {task.ppe_fp_convert, 4},
             {math.ppe_scale_hclamp, one_stage() ? bits_of(255) : 255}});
        shape({1, 1, 16}, {1, 1, 16});
    }

    [[nodiscard]] bool one_stage() const { return platform >= Platform::npu5010; }
    void set(FieldValues values) { invariant = with(invariant, values); }
    void set_variant(FieldValues values) { variant = with(variant, values); }

    void shape(Xyz input, Xyz output) {
        write(invariant, task.tensor_size, input, 0);
        write(variant, box.workload_size, input, 0);
        write(invariant, task.te_dim, output, -1);
        write(variant, box.te_end, output, -1);
    }

    void float_input() {
        set({{task.amode, 0}, {task.wmode, 0}, {task.ppe_fp_bypass, 0}, {math.pool_wt_data, 0x3C00}});
    }

    void f16_output() {
        set({{task.dtype, platform == Platform::npu3720 ? 0 : 4},
             {task.ppe_fp_convert, 1},
             {task.ppe_i32_convert, 1},
             {math.ppe_fp16_clamp, 1},
             {math.ppe_scale_lclamp, one_stage() ? bits_of(-3e38F) : 0x8000'0000U},
             {math.ppe_scale_hclamp, one_stage() ? bits_of(3e38F) : 0x7FFF'FFFFU}});
    }

    /// A max pool of one pixel hands its input to the PPE.
    void pass_through() { set({{task.workload_operation, 2}}); }

    void elementwise(int operation) {
        const std::uint32_t start = (second_at - input_at) / 16;
        set({{task.elop_wload, 1}, {task.elop_operation, operation}, {task.weight_start, start}});
        set_variant({{box.weight_start, start}});
    }

    void weight_table(int channels, std::uint32_t weight_bytes, std::uint32_t map_bytes = 0) {
        for (int i = 0; i < channels; ++i)
            put<std::uint32_t>(table_at + 16 * i,
                               {weights_at + i * weight_bytes, weight_map_at + i * map_bytes});
    }

    template <typename T>
    void put(std::uint32_t offset, const std::vector<T>& values, int tile = 0) {
        std::memcpy(&tiles.at(tile).at(offset), values.data(), values.size() * sizeof(T));
    }

    template <typename T = std::uint8_t>
    [[nodiscard]] std::vector<int> get(std::uint32_t offset, std::size_t count, int tile = 0) const {
        std::vector<T> values(count);
        std::memcpy(values.data(), &tiles.at(tile).at(offset), count * sizeof(T));
        return {values.begin(), values.end()};
    }

    Memories memories() { return {platform, {tiles[0], tiles[1]}}; }

    ValueCounts run(DpuValues& values) {
        const DpuInvariant decoded = decode_invariant(platform, invariant);
        return values.compute(memories(), own_tile, decoded, decode_variant(platform, variant, decoded),
                              decode_arithmetic(platform, invariant, decoded));
    }

    Platform platform;
    int own_tile = 0;
    const InvariantLayout& task;
    const VariantLayout& box;
    const ArithmeticLayout& math;
    Record invariant, variant;
    std::array<Record, 2> tiles{Record(tile_bytes), Record(tile_bytes)};

private:
    static void write(Record& record, const XyzFields& fields, Xyz value, int plus) {
        record = with(record,
                      {{fields.x, value.x + plus}, {fields.y, value.y + plus}, {fields.z, value.z + plus}});
    }
};

}  // namespace vpu::test
