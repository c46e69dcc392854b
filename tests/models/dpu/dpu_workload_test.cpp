#include "models/dpu/dpu_workload.h"

#include <catch2/catch.hpp>

namespace vpu {
namespace {

TEST_CASE("halos count by the part of the variant that they cover") {
    DpuInvariant invariant;
    DpuVariant variant{.output = {.start = {0, 10, 0}, .size = {20, 8, 64}}};
    const auto share = [&] { return workload_of(invariant, variant, 1, 1).remote_output_share; };
    CHECK(share() == 0);

    variant.halos.push_back({.tiles = 0b10, .begin_y = 17, .end_x = 19, .end_y = 30});
    CHECK(share() == 1.0 / 8);
    variant.halos.push_back({.tiles = 0b100, .begin_y = 10, .end_x = 9, .end_y = 11});
    CHECK(share() == 2.0 / 8);

    SECTION("their axes follow the permutation") {
        invariant.permutation = Permutation::xyz;
        variant.halos = {{.tiles = 1, .begin_x = 10, .end_x = 13, .end_y = 15}};
        CHECK(share() == 4.0 / 8 * 16 / 64);
    }
    SECTION("a broadcast writes each output once, to however many tiles") {
        variant.halos.assign(6, {.tiles = 0b1110, .end_x = 19, .end_y = 17});
        CHECK(share() == 1);
    }
    SECTION("a cast repeats every write") {
        invariant.casts = 1;
        CHECK(share() == 1);
    }
}

TEST_CASE("rows of a split input count by the windows that cover them") {
    DpuInvariant invariant{.window = {5, 5, 1, 1}, .input_size = {10, 40, 16}};
    DpuVariant variant{.input = {.size = {10, 22, 16}}, .output = {.size = {10, 20, 16}}};
    CHECK_FALSE(workload_of(invariant, variant, 1, 1).input_split);

    invariant.first_tile_pixels = 200;
    const auto share = [&] { return workload_of(invariant, variant, 1, 1).remote_input_share; };
    CHECK(workload_of(invariant, variant, 1, 1).input_split);
    CHECK(share() == Approx((1 + 2) / 100.0));
    variant.input.start.y = 18;
    CHECK(share() == Approx((1 + 2) / 100.0));
    variant.input = {.start = {0, 20, 0}, .size = {10, 20, 16}};
    CHECK(share() == 0);
}

TEST_CASE("a workload keeps how its input and weights are stored") {
    const DpuInvariant invariant{.stored_channels = 4, .weighted_channels = 3, .weight_bits = 4};
    const DpuWorkload workload = workload_of(invariant, {.weight_swizzle = 5}, 0.25, 0.5);
    CHECK(workload.stored_channels == 4);
    CHECK(workload.weighted_channels == 3);
    CHECK(workload.weight_bits == 4);
    CHECK(workload.weight_density == 0.25);
    CHECK(workload.input_density == 0.5);
    CHECK(workload.weights_swizzled);
    CHECK_FALSE(workload.input_swizzled);
}

}  // namespace
}  // namespace vpu
