#include "models/isa/encoders.h"

#include <catch2/catch.hpp>
#include <cmath>
#include <random>
#include <tuple>

namespace vpu::test {
namespace {

constexpr int rounds = 300;

struct Dice {
    bool wide = false;
    std::mt19937_64 random{1};

    int below(int limit) { return static_cast<int>(random() % limit); }
    bool flip() { return below(2) == 0; }
    std::uint32_t offset() { return 32 * below(1 << 15); }
    std::uint32_t far_offset() { return wide ? 32 * below(1 << 19) : offset(); }
    TileMask tiles() { return 1 + below(wide ? UINT16_MAX : 63); }
    Xyz xyz() { return {1 + below(4000), 1 + below(4000), 1 + below(4000)}; }
    TaskBarriers barriers() { return {{random(), random()}, {random(), random()}}; }
    Location location() {
        if (flip()) return {Memory::ddr, 0, ddr_base + offset()};
        return {Memory::cmx, tiles(), far_offset()};
    }
};

auto values_of(const Location& at) { return std::tuple(at.memory, at.tiles, at.offset); }
auto values_of(const TaskBarriers& of) {
    return std::tuple(of.wait.low, of.wait.high, of.post.low, of.post.high);
}

auto values_of(const DmaStream& of) {
    return std::tuple(values_of(of.at), of.run_bytes, of.bytes(), of.bounds(), of.run_offset(7));
}

auto values_of(const DmaDescriptor& of) {
    return std::tuple(of.link, values_of(of.source), values_of(of.destination), values_of(of.barriers),
                      of.fills, of.ordered, of.conversion, of.codec, of.profiling_id);
}

auto values_of(const DpuInvariant& of) {
    return std::tuple(of.operation, of.window, of.input_size, of.input_type, of.input_offset,
                      of.stored_channels, of.weighted_channels, of.input_sparse, of.input_map_offset,
                      of.element_table_offset, of.weight_type, of.weights_sparse, of.weight_base,
                      of.output_size, of.output_type, of.permutation, of.output_offset, of.output_swizzle,
                      of.output_sparse, of.output_map_offset, of.superdense);
}

auto values_of(const DpuArithmetic& of) {
    const PpeSettings& ppe = of.ppe;
    return std::tuple(of.input_zero_point, of.weight_zero_point, of.first_scale, of.second_scale,
                      of.dropped_value, ppe.integer_path, ppe.scales_from_table, ppe.common.bias,
                      ppe.common.scale, ppe.common.integer_bias, ppe.common.multiplier, ppe.common.shift,
                      ppe.slope, ppe.slope_replaces_scale, ppe.slope_multiplier, ppe.slope_shift, ppe.output,
                      ppe.rounding, ppe.low, ppe.high, ppe.zero_point, ppe.saturates_f16);
}

auto values_of(const DpuVariant& of) {
    std::vector<std::array<int, 8>> halos;
    for (const auto& [tiles, begin_x, begin_y, end_x, end_y, width, data_shift, map_shift] : of.halos)
        halos.push_back({tiles, begin_x, begin_y, end_x, end_y, width, data_shift, map_shift});
    return std::tuple(of.input, of.output, of.padding, of.mode, of.input_swizzle, of.weight_swizzle,
                      of.uses_element_table, of.uses_input_map, of.weight_offset, values_of(of.barriers),
                      of.next_offset, halos);
}

DpuInvariant random_invariant(Dice& dice) {
    DpuInvariant task{
        .operation = static_cast<DpuOperation>(dice.below(8)),
        .window = {1 + dice.below(11), 1 + dice.below(11), 1 + dice.below(8), 1 + dice.below(8)},
        .input_size = dice.xyz(),
        .input_type = dice.flip() ? DataType::f16 : DataType::u8,
        .input_offset = dice.far_offset(),
        .input_sparse = dice.flip(),
        .input_map_offset = dice.offset(),
        .element_table_offset = dice.offset(),
        .weight_base = dice.far_offset(),
        .output_size = dice.xyz(),
        .output_type = dice.flip() ? DataType::f16 : DataType::u8,
        .permutation = static_cast<Permutation>(dice.below(6)),
        .output_offset = dice.far_offset(),
        .output_swizzle = dice.below(6),
        .output_sparse = dice.flip(),
        .output_map_offset = dice.far_offset(),
        .superdense = dice.flip(),
        .operand_base = dice.offset(),
        .window_bytes = dice.wide ? cmx_window_bytes : real_cmx_window_bytes};
    task.stored_channels = dice.flip() ? task.input_size.z : 1 + dice.below(15);
    task.weighted_channels = dice.flip() ? task.input_size.z : 1 + dice.below(15);
    task.weight_type = task.input_type;
    task.weights_sparse = has_weights(task.operation) && dice.flip();
    return task;
}

DpuArithmetic random_arithmetic(Dice& dice, const DpuInvariant& task) {
    DpuArithmetic arithmetic{.input_zero_point = dice.below(256),
                             .weight_zero_point = dice.below(256),
                             .dropped_value = dice.below(256)};
    PpeSettings& ppe = arithmetic.ppe;
    ppe.integer_path = task.input_type == DataType::u8;
    ppe.scales_from_table = has_weights(task.operation) && dice.flip();
    ppe.saturates_f16 = ppe.integer_path || dice.flip();
    if (ppe.integer_path) {
        if (is_elementwise(task.operation)) arithmetic.second_scale = dice.below(1 << 15);
        ppe.common = {0, 1, dice.below(2000) - 1000, dice.below(60000) - 30000, dice.below(64)};
        ppe.slope_multiplier = dice.below(2048);
        ppe.slope_shift = dice.below(32);
        ppe.rounding = static_cast<Rounding>(dice.below(3));
    } else {
        ppe.common = {static_cast<float>(dice.below(99)) - 50.5F, static_cast<float>(dice.below(99)) / 7};
        ppe.slope_replaces_scale = dice.flip();
        ppe.slope = ppe.slope_replaces_scale ? 0.1F : 1;
    }
    if (task.output_type == DataType::u8) {
        ppe.output = PpeOutput::integer;
        ppe.zero_point = dice.below(256);
        ppe.low = -dice.below(200);
        ppe.high = dice.below(200);
    } else {
        ppe.low = dice.flip() ? 0 : -HUGE_VAL;
        ppe.high = dice.flip() ? HUGE_VAL : std::ldexp(dice.below(2048), dice.below(30) - 24);
    }
    return arithmetic;
}

}  // namespace

TEST_CASE("a DMA descriptor decodes as it was encoded") {
    Dice dice{GENERATE(false, true)};
    const auto stream = [&] {
        DmaStream made{dice.location(), dice.offset() / 1024};
        for (DmaStream::Loop& loop : made.loops) loop = {1U + dice.below(3), dice.below(2000) - 1000};
        return made;
    };
    for (int round = 0; round < rounds; ++round) {
        const DmaDescriptor dma{.link = ddr_base + dice.offset(),
                                .source = stream(),
                                .destination = stream(),
                                .barriers = dice.barriers(),
                                .fills = dice.flip(),
                                .ordered = dice.flip(),
                                .conversion = static_cast<DmaConversion>(dice.below(4)),
                                .codec = static_cast<DmaCodec>(dice.below(3)),
                                .profiling_id = static_cast<std::uint16_t>(dice.below(4096))};
        REQUIRE((values_of(decode_dma(encoded_platform, encode_dma(dma))) == values_of(dma)));
    }
}

TEST_CASE("a transfer's address is wide only if a real one cannot name all that it touches") {
    const auto is_wide = [](TileMask tiles, Address offset) {
        return decode_dma(encoded_platform, encode_dma({.source = {{Memory::cmx, tiles, offset}, 64}}))
            .source.is_wide;
    };
    CHECK(!is_wide(0b11'1111, real_cmx_window_bytes - 64));
    CHECK(is_wide(0b1, real_cmx_window_bytes - 63));
    CHECK(is_wide(0b100'0000, 0));
    CHECK_THROWS_WITH(is_wide(1, cmx_window_bytes), Catch::Contains("no address has"));
}

TEST_CASE("a gather keeps its list") {
    const DmaDescriptor gather =
        decode_dma(encoded_platform, encode_dma({.source = {{Memory::ddr, 0, ddr_base}, 64, {{{5, 0}}}},
                                                 .gathers = true,
                                                 .index_list = 0x20000}));
    CHECK(gather.index_list == 0x20000);
    CHECK(gather.destination.bytes() == 5 * 64);
}

TEST_CASE("a DPU task decodes as it was encoded") {
    Dice dice{GENERATE(false, true)};
    const auto corner = [&] { return static_cast<std::uint16_t>(dice.below(8192)); };
    for (int round = 0; round < rounds; ++round) {
        const DpuInvariant task = random_invariant(dice);
        const DpuArithmetic arithmetic = random_arithmetic(dice, task);
        const Record record = encode_invariant(encoded_platform, task, arithmetic);
        const DpuInvariant decoded = decode_invariant(encoded_platform, record);
        REQUIRE((values_of(decoded) == values_of(task)));
        REQUIRE((values_of(decode_arithmetic(encoded_platform, record, decoded)) == values_of(arithmetic)));

        DpuVariant variant{.input = {dice.xyz(), dice.xyz()},
                           .output = {dice.xyz(), dice.xyz()},
                           .padding = {dice.below(6), dice.below(6), dice.below(6), dice.below(6)},
                           .mode = static_cast<MpeMode>(dice.below(3)),
                           .input_swizzle = dice.below(6),
                           .weight_swizzle = dice.below(6),
                           .uses_element_table = dice.flip(),
                           .uses_input_map = task.input_sparse && dice.flip(),
                           .weight_offset = dice.far_offset(),
                           .barriers = dice.barriers(),
                           .next_offset = dice.offset()};
        variant.halos.resize(dice.below(dice.wide ? max_tiles : 7));
        for (Halo& halo : variant.halos) {
            const int shift = static_cast<int>(dice.far_offset()) * (dice.flip() ? 1 : -1);
            halo = {dice.tiles(), corner(), corner(), corner(), corner(), corner(), shift, shift / 8};
        }
        const Record encoded = encode_variant(variant, task, 0x4000);
        REQUIRE(dpu_variant_bytes(encoded_platform, encoded) == encoded.size());
        REQUIRE((dice.wide || encoded.size() == dpu_variant_bytes(encoded_platform)));
        REQUIRE((values_of(decode_variant(encoded_platform, encoded, decoded)) == values_of(variant)));
        REQUIRE(invariant_address(encoded_platform, encoded, 2) == cmx_address(encoded_platform, 2, 0x4000));
    }
}

TEST_CASE("the float PPE's settings decode as they were encoded") {
    Dice dice;
    for (int round = 0; round < rounds; ++round) {
        DpuInvariant task = random_invariant(dice);
        task.uses_lookup_table = dice.flip();
        const DpuArithmetic arithmetic{
            .ppe = {.scales_from_table = dice.flip(),
                    .common = {static_cast<float>(dice.below(99)) / 3, -0.25F, 0, 0},
                    .slope = dice.flip() ? 0.1F : 1,
                    .output = task.output_type == DataType::u8 ? PpeOutput::integer : PpeOutput::f16,
                    .low = -0.5 * dice.below(200),
                    .high = dice.flip() ? HUGE_VAL : 0.5 * dice.below(200),
                    .zero_point = dice.below(256),
                    .lookup_offset = dice.offset()}};
        const Record record = encode_invariant(Platform::npu5010, task, arithmetic);
        const DpuInvariant decoded = decode_invariant(Platform::npu5010, record);
        const DpuArithmetic found = decode_arithmetic(Platform::npu5010, record, decoded);
        REQUIRE(decoded.uses_lookup_table == task.uses_lookup_table);
        REQUIRE(found.ppe.lookup_offset == arithmetic.ppe.lookup_offset);
        REQUIRE((values_of(found) == values_of(arithmetic)));
    }
}

TEST_CASE("a kernel's invocation and range decode as they were encoded") {
    Dice dice;
    const auto values = [](const ShaveInvocation& of) {
        return std::tuple(of.range, of.arguments, values_of(of.barriers), of.next_offset, of.tile);
    };
    for (int round = 0; round < rounds; ++round) {
        const ShaveInvocation call{.range = dice.random(),
                                   .arguments = dice.random(),
                                   .barriers = dice.barriers(),
                                   .next_offset = dice.offset(),
                                   .tile = dice.below(max_tiles)};
        REQUIRE((values(decode_invocation(encoded_platform, encode_invocation(call))) == values(call)));
    }
    const ShaveRange range = decode_range(encoded_platform, encode_range({true, true, ddr_base, 20}));
    CHECK((range.prefetches_code && range.code == ddr_base && range.code_bytes == 20));
}

TEST_CASE("an encoder refuses what its record cannot hold") {
    CHECK_THROWS_WITH(encode_dma({.source = {.loops = {{{}, {}, {70000, 1}}}}}),
                      Catch::Contains("cannot hold"));
    const DpuInvariant task{.input_type = DataType::f16,
                            .weight_type = DataType::f16,
                            .output_size = {1, 1, 16},
                            .output_type = DataType::f16};
    CHECK_THROWS_WITH(encode_invariant(encoded_platform, task, {.ppe = {.low = -1, .high = 1}}),
                      Catch::Contains("cannot clamp"));
}

}  // namespace vpu::test
