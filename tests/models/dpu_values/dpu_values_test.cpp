#include <catch2/catch.hpp>

#include "dpu_bench.h"
#include "models/isa/dpu_arithmetic.h"
#include "models/isa/swizzle.h"
#include "models/values/float16.h"

namespace vpu::test {
namespace {

using Ints = std::vector<int>;
using U8 = std::uint8_t;
using U16 = std::uint16_t;

/// Runs the reference, and requires the same bytes of the tuned path.
struct BothPaths {
    ValueCounts run(DpuBench& bench) {
        DpuBench other = bench;
        DpuValues reference(pool, nullptr), tuned(pool);
        const ValueCounts counts = bench.run(reference);
        other.run(tuned);
        REQUIRE((bench.tiles == other.tiles));
        return counts;
    }

    ThreadPool pool{1};
};

std::vector<U16> halves(std::initializer_list<float> values) {
    std::vector<U16> all;
    for (const float value : values) all.push_back(to_f16(value));
    return all;
}

std::vector<float> f16_outputs(const DpuBench& bench, std::size_t count) {
    std::vector<float> all;
    for (const int half : bench.get<U16>(output_at, count)) all.push_back(from_f16(half));
    return all;
}

}  // namespace

TEST_CASE_METHOD(BothPaths, "a convolution takes off both zero points and pads with real zeros") {
    DpuBench bench(GENERATE(Platform::npu3720, Platform::npu4000, Platform::npu5010));
    bench.shape({2, 1, 16}, {2, 1, 1});
    bench.set({{bench.task.kernel_x, 2}, {bench.math.mpe_actbias, 10}, {bench.math.mpe_wtbias, 100}});
    bench.set_variant({{bench.box.pad_count_left, 1}});
    bench.weight_table(1, 32);
    bench.put(input_at, joined({Record(16, 11), Record(16, 13)}));
    bench.put(weights_at, joined({Record(16, 99), Record(16, 102)}));
    CHECK(run(bench).written == 2);
    CHECK(bench.get(output_at, 2) == Ints{16 * (1 * 2), 16 * (1 * -1 + 3 * 2)});
}

TEST_CASE_METHOD(BothPaths, "sparse weights never meet the NaN of a padded channel") {
    DpuBench bench;
    bench.float_input();
    bench.f16_output();
    bench.set({{bench.task.wt_dense, 0}});
    bench.weight_table(16, 0);
    bench.put(input_at, Record(32, 0xFF));
    bench.put(input_at + 2, halves({2, NAN, 3}));
    bench.put<U8>(weight_map_at, {0b1010});
    bench.put(weights_at, halves({10, 100}));
    run(bench);
    CHECK(f16_outputs(bench, 1) == std::vector<float>{320});
}

TEST_CASE_METHOD(BothPaths, "four-bit weights are signed or index a palette, low nibble first") {
    DpuBench bench;
    bench.float_input();
    bench.f16_output();
    bench.weight_table(16, 0);
    bench.put(input_at, halves({1, 100}));
    bench.put<U8>(weights_at, {0x2F});
    float expected = 199;
    SECTION("signed") { bench.set({{bench.task.wmode, 3}}); }
    SECTION("palette") {
        bench.set({{bench.task.wt_plt_cfg, 3},
                   {palette_entry(bench.math, 15), to_f16(0.5F)},
                   {palette_entry(bench.math, 2), to_f16(-3)}});
        expected = -299.5F;
    }
    run(bench);
    CHECK(f16_outputs(bench, 1)[0] == expected);
}

TEST_CASE_METHOD(BothPaths, "a max pool ignores its padding") {
    DpuBench bench;
    bench.float_input();
    bench.f16_output();
    bench.pass_through();
    bench.set({{bench.task.kernel_x, 2}, {bench.task.ppe_fp_bypass, 1}});
    bench.set_variant({{bench.box.pad_count_right, 1}});
    bench.put(input_at, halves({-7}));
    run(bench);
    CHECK(f16_outputs(bench, 1)[0] == -7);
}

TEST_CASE_METHOD(BothPaths, "a max pool of integers keeps their zero point") {
    DpuBench bench(GENERATE(Platform::npu3720, Platform::npu4000, Platform::npu5010));
    bench.pass_through();
    bench.set({{bench.math.zm_input, 1}, {bench.math.mpe_actbias, 100}});
    bench.set({{bench.math.dw_wt_sp_ins, bench.task.dw_input(bench.invariant)}});
    bench.put<U8>(input_at, {30, 130});
    run(bench);
    CHECK(bench.get(output_at, 2) == Ints{30, 130});
}

TEST_CASE_METHOD(BothPaths, "elementwise operations scale each operand") {
    const auto [operation, expected] = GENERATE(table<int, int>({{0, 26}, {1, 14}, {2, 120}}));
    DpuBench bench(Platform::npu5010);
    bench.elementwise(operation);
    bench.set({{bench.math.elop_scale_a, 4}, {bench.math.elop_scale_b, 3}, {bench.math.mpe_wtbias, 7}});
    bench.put<U8>(input_at, {5});
    bench.put<U8>(second_at, {9});
    run(bench);
    CHECK(bench.get(output_at, 1)[0] == expected);
}

TEST_CASE_METHOD(BothPaths, "an elementwise operation can take each channel's scale from a weight table") {
    DpuBench bench(Platform::npu5010);
    bench.elementwise(0);
    bench.set({{bench.math.ppe_fp_scale_override, 0}});
    CHECK_THROWS_WITH(run(bench), Catch::Contains("weight table, and has none"));

    bench.set({{bench.task.tensor2_start, (second_at - input_at) / 16}});
    bench.set_variant({{bench.box.sb_read_en, 1}, {bench.box.weight_start, weights_at}});
    bench.put<float>(weights_at, {0, 0, 2, 1, 0, 0, 3, 0});
    bench.put<U8>(input_at, {5, 1});
    bench.put<U8>(second_at, {9, 2});
    run(bench);
    CHECK(bench.get(output_at, 2) == Ints{30, 9});
}

TEST_CASE_METHOD(BothPaths,
                 "the integer PPE adds its bias, scales, rounds once and then adds the zero point") {
    const auto [mode, expected] = GENERATE(table<int, Ints>({{0, {98, 98, 100, 102, 102, 110}},
                                                             {2, {97, 98, 101, 102, 103, 110}},
                                                             {3, {97, 98, 100, 101, 102, 110}}}));
    DpuBench bench;
    bench.pass_through();
    bench.set({{bench.math.ppe_bias, -20},
               {bench.math.ppe_scale_mult, 4},
               {bench.math.ppe_scale_shift, 3},
               {bench.math.ppe_prelu_mult, 1},
               {bench.math.ppe_prelu_shift, 1},
               {bench.math.ppe_scale_round, mode},
               {bench.math.ppe_g8_bias_c, 100},
               {bench.math.ppe_scale_hclamp, 110}});
    bench.put<U8>(input_at, {10, 14, 21, 23, 25, 200});
    CHECK(run(bench).saturated == 1);
    CHECK(bench.get(output_at, 6) == expected);
}

TEST_CASE_METHOD(BothPaths, "the slope replaces the scale before 5010 and follows it later") {
    const auto [platform, negative] =
        GENERATE(table<Platform, float>({{Platform::npu4000, -2}, {Platform::npu5010, -8}}));
    DpuBench bench(platform);
    bench.float_input();
    bench.f16_output();
    bench.pass_through();
    bench.set({{bench.math.ppe_fp_bias, bits_of(1)},
               {bench.math.ppe_fp_scale, bits_of(4)},
               {bench.math.ppe_fp_prelu_en, 1},
               {bench.math.ppe_fp_prelu, bits_of(0.25F)}});
    bench.put(input_at, halves({2, -9, 30000}));
    CHECK(run(bench).overflowed == 1);
    CHECK(f16_outputs(bench, 3) == std::vector<float>{12, negative, 65504});
}

TEST_CASE_METHOD(BothPaths, "a ReLU's zeros do not count as saturated") {
    const auto [zero_point, saturated] = GENERATE(table<int, int>({{0, 0}, {3, 16}}));
    DpuBench bench;
    bench.pass_through();
    bench.set({{bench.math.ppe_bias, -9}, {bench.math.ppe_g8_bias_c, zero_point}});
    CHECK(run(bench).saturated == saturated);
}

TEST_CASE_METHOD(BothPaths, "the lookup table has ranges, lines and a symmetry") {
    DpuBench bench(Platform::npu5010);
    bench.float_input();
    bench.f16_output();
    bench.pass_through();
    bench.set({{bench.task.ppe_mode, 2}});
    bench.put(lookup_at, std::vector<U16>(24, 0x7E00));
    bench.put<U16>(lookup_at, {0xFFFF, 0, to_f16(0.5F), to_f16(9), to_f16(2), 0x7C00});
    bench.put<U16>(lookup_at + 48, {1});
    bench.put<U16>(lookup_at + 64 + 2 * 15, {1 << 10 | 1});  // from 1 to 2: two lines, from line 1
    bench.put(lookup_at + 192, halves({0, 0, 2, 3, 4, 5}));
    bench.put(input_at, halves({0.25F, 1.25F, -1.75F, -40}));
    run(bench);
    CHECK(f16_outputs(bench, 4) == std::vector<float>{0.25F, 3.5F, -6, -9});

    INFO("the second multiplier then scales both signs");
    bench.set({{bench.math.ppe_fp_prelu_en, 1}, {bench.math.ppe_fp_prelu, bits_of(8)}});
    run(bench);
    CHECK(f16_outputs(bench, 4) == std::vector<float>{2, 28, -48, -72});
}

TEST_CASE_METHOD(BothPaths, "each permutation puts a value at its own address") {
    // Of a tensor 3 wide, 2 high and 16 deep: the value at x 1, y 1, z 5.
    const auto [permutation, index] = GENERATE(table<int, int>({{0, (1 * 3 + 1) * 16 + 5},
                                                                {1, (1 * 2 + 1) * 16 + 5},
                                                                {2, (1 * 16 + 5) * 2 + 1},
                                                                {3, (5 * 3 + 1) * 2 + 1},
                                                                {4, (1 * 16 + 5) * 3 + 1},
                                                                {5, (5 * 2 + 1) * 3 + 1}}));
    DpuBench bench;
    bench.shape({3, 2, 16}, {3, 2, 16});
    bench.pass_through();
    bench.set({{bench.task.permutation, permutation}});
    bench.put<U8>(input_at + 4 * 16 + 5, {77});
    run(bench);
    CHECK(bench.get(output_at + index, 1)[0] == 77);
}

TEST_CASE_METHOD(BothPaths, "a halo repeats its rows in another tile, swizzled after its shift") {
    DpuBench bench;
    bench.shape({1, 2, 16}, {1, 2, 16});
    bench.pass_through();
    bench.set({{bench.task.swizzle_key, 5}});
    using namespace halo_region;
    const Record halo = with(Record(bytes), {{enable, 1},
                                             {tile_select, 0b10},
                                             {ac_adr_offset, -1024},
                                             {target_width_lsb, 1},
                                             {begin_y, 1},
                                             {end_y, 1}});
    std::ranges::copy(halo, &bench.variant[first_byte]);
    bench.put(input_at, joined({Record(16, 1), Record(16, 2)}));
    run(bench);
    CHECK(bench.get(Swizzle(bench.platform, 5)(output_at - 1024 + 16), 16, 1) == Ints(16, 2));
    CHECK(std::ranges::count(bench.tiles[1], 0) == tile_bytes - 16);
}

TEST_CASE_METHOD(BothPaths, "the 3720 reads from and casts to the other tile") {
    DpuBench bench(Platform::npu3720);
    bench.own_tile = GENERATE(0, 1);
    bench.shape({4, 2, 16}, {4, 2, 16});
    bench.pass_through();
    bench.set({{bench.task.sp_se_tbl_segment, 1},
               {bench.task.se_seg_size, 1},
               {bench.task.cast_enable[0], 1},
               {bench.task.cast_offset[0], real_cmx_window_bytes / 16}});
    bench.put<U8>(input_at, {42}, 1);
    run(bench);
    CHECK(bench.get(output_at + 4 * 16, 1, 0)[0] == 42);
    CHECK(bench.get(output_at + 4 * 16, 1, 1)[0] == 42);
}

TEST_CASE_METHOD(BothPaths, "a sparse input is read through its table and map, and written back packed") {
    DpuBench bench;
    bench.shape({2, 1, 16}, {2, 1, 16});
    bench.pass_through();
    bench.set({{bench.task.act_dense, 0}, {bench.task.write_sp, 1}});
    bench.set_variant({{bench.box.dense_se, 0}});
    bench.put<std::uint32_t>(elements_at, {3 << 9, 0});
    bench.put<U16>(input_map_at, {0x8005, 0x0002});
    bench.put<U8>(input_at, {9});
    bench.put<U8>(input_at + 48, {1, 0, 3});
    run(bench);
    CHECK(bench.get<U16>(output_map_at, 2) == Ints{0x8001, 0x0002});
    CHECK(bench.get(output_at, 2) == Ints{1, 3});
    CHECK(bench.get(output_at + 16, 1) == Ints{9});

    const DpuInvariant task = decode_invariant(bench.platform, bench.invariant);
    CHECK(input_density(bench.memories(), 0, task, decode_variant(bench.platform, bench.variant, task)) ==
          4.0 / 32);
}

TEST_CASE_METHOD(BothPaths, "what is not modelled is refused by name") {
    DpuBench bench;
    const auto [field, value, words] = GENERATE_REF(table<Field, int, std::string>({
        {{128, 22, 1}, 1, "mpe_daz"},
        {bench.math.dw_wt_sp_ins, 1, "dw_wt_sp_ins"},
        {bench.math.ppe_scale_round, 1, "ppe_scale_round"},
        {bench.task.ppe_i32_convert, 2, "ppe_i32_convert"},
        {bench.task.wmode, 7, "u1 operands"},
        {bench.task.dtype, 2, "4-bit output"},
        {bench.task.act_offset, tile_bytes - 8, "of its input at offset 0x3fff8 are outside CMX"},
        {bench.task.output_base, tile_bytes, "of its output at offset 0x40000 are outside CMX"},
    }));
    bench.set({{field, value}});
    CHECK_THROWS_WITH(run(bench), Catch::Contains(words));
}

}  // namespace vpu::test
