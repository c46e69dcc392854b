#include "models/dpu/dpu_timing.h"

#include <array>
#include <catch2/catch.hpp>
#include <random>

namespace vpu {
namespace {

/// Round numbers: 16 words take 2, 4 or 8 cycles, and an MPE makes 8 products a cycle.
struct RoundChip {
    DpuParameters dpu{
        .clock_mhz = 1000,
        .int8_macs = 2048,
        .accumulators = 64,
        .first_layer_tap_cycles = 1.5,
        .sparsity_imbalance = 0.4,
        .padding_column_saving = 1,
        .padding_row_saving = 0.5,
        .fill_cycles = 100,
        .exposed_drain_share = 1,
        .variant_overlap_share = 0.5,
        .ports = {.read_count = 8, .write_count = 4, .width_bytes = 32, .transfers_per_cycle = 1},
        .read = {.major_share = 1,
                 .even_share = 0.5,
                 .minor_share = 0.25,
                 .elementwise_share = 0.5,
                 .word_latency_cycles = 30,
                 .window_reuse_channels = 32,
                 .window_reuse_share = 0.5,
                 .max_pool_slowdown = 1,
                 .bank_period_bytes = 1024,
                 .unswizzled_slowdown = 2,
                 .strided_slowdown = 1,
                 .split_input_slowdown = 1,
                 .remote_word_cycles = 4},
        .write = {.width_first_elements_per_cycle = 4,
                  .height_first_elements_per_cycle = 16,
                  .remote_word_cycles = 2}};
    PpeParameters ppe{
        .elements_per_cycle = 64, .float_elements_per_cycle = 32, .per_channel_float_elements_per_cycle = 16};

    [[nodiscard]] DpuCost cost(const DpuWorkload& workload) const { return dpu_cost(workload, dpu, ppe); }
    [[nodiscard]] double cycles(const DpuWorkload& workload) const { return cost(workload).cycles; }
};

DpuWorkload square_convolution(int side, int input_channels, int output_channels, int kernel = 1) {
    return {.input = {side, side, input_channels},
            .output = {side, side, output_channels},
            .window = {kernel, kernel, 1, 1}};
}

DpuWorkload channel_wise(DpuOperation operation, int side, int channels, int kernel) {
    DpuWorkload workload = square_convolution(side, channels, channels, kernel);
    workload.operation = operation;
    return workload;
}

Approx about(double value) { return Approx(value).epsilon(0.03); }

TEST_CASE("a large convolution runs at the MACs' peak, between fill and drain") {
    const RoundChip chip;
    DpuWorkload workload = square_convolution(32, 256, 64, 3);
    const DpuCost cost = chip.cost(workload);
    CHECK(cost.macs == 32 * 32 * 256 * 64 * 9);
    CHECK(cost.cycles == Approx(73728 + 100 + 256).margin(1));
    CHECK(cost.drain_cycles == Approx((100 + 256) / 2));
    CHECK(cost.bound == "MACs");

    workload.input_type = DataType::f16;
    CHECK(chip.cycles(workload) == about(2 * 73728));
    CHECK(chip.cost(workload).peak_macs_per_cycle == 1024);
}

TEST_CASE("the grid rounds up to 4x4 pixels and 16 channels") {
    const RoundChip chip;
    const double whole = chip.cycles(square_convolution(32, 256, 64));
    CHECK(chip.cycles(square_convolution(29, 256, 49)) == Approx(whole).epsilon(0.001));
    CHECK(chip.cycles(square_convolution(33, 256, 64)) == about(whole * 81 / 64));
}

TEST_CASE("another grid of as many MACs rounds up to its own sides") {
    RoundChip chip;
    const double square = chip.cycles(square_convolution(32, 1024, 64));
    chip.dpu.array = {.width = 8, .height = 1, .channels = 32};
    CHECK(chip.cycles(square_convolution(32, 1024, 64)) == about(square));
    CHECK(chip.cycles(square_convolution(33, 1024, 64)) == about(square * 40 * 33 / (32 * 32)));
    CHECK(chip.cycles(square_convolution(32, 1024, 48)) == about(square));
}

TEST_CASE("MPEs beyond the output's channels read no weights") {
    RoundChip chip;
    chip.dpu.int8_macs = 1 << 20;
    const double narrow = chip.cycles(square_convolution(1, 16384, 48));
    chip.dpu.array.channels = 256;
    CHECK(chip.cost(square_convolution(1, 16384, 48)).bound == "weight reads");
    CHECK(chip.cycles(square_convolution(1, 16384, 48)) == about(narrow));
}

TEST_CASE("a last column that lies in the padding skips its taps") {
    const RoundChip chip;
    DpuWorkload workload = square_convolution(13, 1024, 64, 3);
    const double unpadded = chip.cycles(workload);
    workload.padding.right = 1;
    CHECK(chip.cycles(workload) == Approx(unpadded * 11 / 12).epsilon(0.002));
}

TEST_CASE("the MPE mode trades input reads against weight reads") {
    const RoundChip chip;
    DpuWorkload one_pixel = square_convolution(1, 4096, 1024);
    CHECK(chip.cost(one_pixel).bound == "weight reads");
    CHECK(chip.cycles(one_pixel) == about(128 * 64 * 8));
    one_pixel.mode = MpeMode::cuboid_4x16;
    CHECK(chip.cost(one_pixel).bound == "MACs");

    DpuWorkload one_group = square_convolution(64, 256, 16);
    CHECK(chip.cost(one_group).bound == "MACs");
    one_group.mode = MpeMode::cuboid_4x16;
    CHECK(chip.cost(one_group).bound == "input reads");
    CHECK(chip.cycles(one_group) == about(256 * 8 * 8));
}

TEST_CASE("four-bit weights halve the weight reads") {
    RoundChip chip;
    chip.dpu.int8_macs *= 8;
    DpuWorkload workload = square_convolution(1, 4096, 1024);
    const double eight_bits = chip.cycles(workload);
    workload.weight_bits = 4;
    CHECK(chip.cycles(workload) == about(eight_bits / 2));
}

TEST_CASE("sparsity saves products once it outweighs the imbalance") {
    const RoundChip chip;
    DpuWorkload workload = square_convolution(32, 256, 64, 3);
    const DpuCost dense = chip.cost(workload);
    workload.weight_density = 0.9;
    CHECK(chip.cycles(workload) == Approx(dense.cycles).epsilon(0.001));
    workload.weight_density = 0.5;
    CHECK(chip.cycles(workload) == about(0.7 * dense.cycles));
    workload.input_density = 0.4;
    CHECK(chip.cycles(workload) == about(0.36 * dense.cycles));
    CHECK(chip.cost(workload).macs == dense.macs);
}

TEST_CASE("a first layer multiplies only the channels that it has") {
    const RoundChip chip;
    DpuWorkload workload = square_convolution(64, 16, 64, 7);
    workload.stored_channels = 4;
    workload.weighted_channels = 3;
    CHECK(chip.cost(workload).macs == 64 * 64 * 64 * 49 * 3);
    CHECK(chip.cycles(workload) == about(256 * 4 * 49 * 1.5));
}

TEST_CASE("a shallow convolution is bound by the way its outputs leave") {
    const RoundChip chip;
    DpuWorkload workload = square_convolution(128, 16, 64);
    constexpr double elements = 128 * 128 * 64;
    const auto check = [&](std::string_view bound, double elements_per_cycle) {
        CHECK(chip.cost(workload).bound == bound);
        CHECK(chip.cycles(workload) == about(elements / elements_per_cycle));
    };
    check("PPE", 64);
    workload.output_type = DataType::f16;
    check("PPE", 16);
    workload.remote_output_share = 1;
    check("writes to other tiles", 8);
    workload.permutation = Permutation::xyz;
    check("transposed writes", 4);
}

TEST_CASE("depthwise and pooling read a word for each pixel and tap") {
    RoundChip chip;
    chip.dpu.ports.read_count = 2;
    DpuWorkload workload = channel_wise(DpuOperation::depthwise, 128, 64, 5);
    constexpr double reads = 1024 * 25 * 2 * 8;
    CHECK(chip.cost(workload).bound == "input reads");
    CHECK(chip.cycles(workload) == about(reads));
    CHECK(chip.cycles(channel_wise(DpuOperation::max_pool, 128, 16, 5)) == about(reads / 2));
    CHECK(chip.cost(channel_wise(DpuOperation::max_pool, 128, 16, 5)).macs == 0);

    SECTION("unswizzled pixels that share a bank are slower") {
        workload.input_swizzled = false;
        CHECK(chip.cycles(workload) == about(reads));
        workload.stored_channels = 1024;
        CHECK(chip.cycles(workload) == about(2 * reads));
    }
    SECTION("rows in the other tile are slower") {
        workload.remote_input_share = 1.0 / 8;
        CHECK(chip.cycles(workload) == about(2 * reads));
    }
    SECTION("a narrow 3x3 of stride 1 reuses its reads") {
        const double wide = chip.cycles(channel_wise(DpuOperation::depthwise, 128, 64, 3));
        DpuWorkload narrow = channel_wise(DpuOperation::depthwise, 128, 32, 3);
        CHECK(chip.cycles(narrow) == about(wide / 4));
        narrow.window_reuse_disabled = true;
        CHECK(chip.cycles(narrow) == about(wide / 2));
    }
}

TEST_CASE("an elementwise operation reads two operands, or waits for them") {
    RoundChip chip;
    chip.ppe.elements_per_cycle = 256;
    CHECK(chip.cycles(channel_wise(DpuOperation::add, 128, 64, 1)) == Approx(1024 * 2 * 8).epsilon(0.05));
    const DpuCost one_pixel = chip.cost(channel_wise(DpuOperation::add, 1, 8192, 1));
    CHECK(one_pixel.bound == "read latency");
    CHECK(one_pixel.cycles == about(256 * 30));
    CHECK(chip.cost(channel_wise(DpuOperation::add, 1, 16, 1)).bound == "pipeline fill");
}

TEST_CASE("a workload without a size takes a finite time") {
    const DpuCost cost = RoundChip{}.cost({.window = {0, 0, 1, 1}, .weight_bits = 0, .weight_density = 0});
    CHECK(cost.cycles == Approx(100).margin(10));
}

DpuWorkload random_workload(std::mt19937& random) {
    const auto upto = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
    const int channels = 16 * upto(32);
    const auto operation = static_cast<DpuOperation>(upto(8) - 1);
    const int kernel = is_elementwise(operation) ? 1 : upto(7);
    const std::array types{DataType::u8, DataType::f16};
    return {.operation = operation,
            .input = {1, 1, channels},
            .output = {upto(70), upto(70), operation == DpuOperation::convolution ? 16 * upto(32) : channels},
            .window = {kernel, kernel, upto(2), 1},
            .padding = {.top = upto(2) - 1, .right = upto(2) - 1},
            .mode = static_cast<MpeMode>(upto(3) - 1),
            .input_type = types.at(upto(2) - 1),
            .output_type = types.at(upto(2) - 1),
            .weight_bits = 2 << upto(3),
            .permutation = static_cast<Permutation>(upto(6) - 1),
            .weight_density = upto(4) / 4.0,
            .input_swizzled = upto(2) == 1,
            .remote_output_share = (upto(3) - 1) / 2.0};
}

TEST_CASE("more MACs, ports or lanes never slow a workload, alone or followed by another") {
    const RoundChip base;
    std::array<RoundChip, 7> larger;
    larger[0].dpu.int8_macs += 1000;
    larger[1].dpu.ports.read_count += 1;
    larger[2].dpu.ports.write_count += 1;
    larger[3].dpu.ports.width_bytes += 16;
    larger[4].dpu.ports.transfers_per_cycle *= 1.1;
    larger[5].ppe.elements_per_cycle *= 2;
    larger[6].ppe.float_elements_per_cycle = larger[6].ppe.per_channel_float_elements_per_cycle = 40;

    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
    for (int trial = 0; trial < 3000; ++trial) {
        const DpuWorkload workload = random_workload(random);
        const DpuCost before = base.cost(workload);
        CAPTURE(trial);
        REQUIRE(before.drain_cycles < before.cycles);
        for (const RoundChip& chip : larger) {
            const DpuCost after = chip.cost(workload);
            REQUIRE(after.cycles <= before.cycles);
            REQUIRE(after.cycles - after.drain_cycles <= before.cycles - before.drain_cycles);
        }
    }
}

}  // namespace
}  // namespace vpu
