#include "models/shave/shave_timing.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>
#include <fstream>
#include <map>
#include <sstream>

namespace vpu {
namespace {

using enum Platform;

constexpr ShaveParameters core{.clock_mhz = 1000,
                               .cold_start_us = 5,
                               .call_cycles = 900,
                               .ddr_access_ns = 400,
                               .cache_operation_cycles = 4096,
                               .default_cycles_per_element = 2};

/// NCHW in CMX, with the sizes innermost first.
ShaveTensor tensor(int width, int height, int channels, DataType type = DataType::f16) {
    return {.at = {.memory = Memory::cmx},
            .type = type,
            .rank = 4,
            .sizes = {width, height, channels, 1},
            .order = 0x4321};
}

ShaveCall call_of(const std::string& kernel, const std::vector<ShaveTensor>& tensors) {
    ShaveCall call;
    call.kernel = kernel;
    call.arguments.tensors = tensors;
    return call;
}

ShaveCost cost_of(const std::string& kernel, const ShaveTensor& both, Platform platform = npu4000) {
    return shave_cost(platform, call_of(kernel, {both, both}), core);
}

}  // namespace

TEST_CASE("an activation costs a call and whole vectors, whatever its shape") {
    const ShaveCost cost = cost_of("activation_gelu", tensor(100, 32, 10));
    CHECK(cost.cycles == Approx(900 + 32000 * 0.344));
    CHECK(cost.cold_cycles == 5000);
    CHECK(cost.bound == "kernel arithmetic");
    CHECK_FALSE(cost.is_default);
    CHECK(cost_of("activation_gelu", tensor(1, 1, 31969)).cycles == cost.cycles);
    CHECK(cost_of("activation_gelu", tensor(4, 1, 1)).bound == "kernel call");
    CHECK(cost_of("activation_gelu", tensor(100, 32, 10), npu3720).cycles == Approx(900 + 32000 * 1.65));
}

TEST_CASE("the wider of the input and output types sets the number of vectors") {
    const auto loop_cycles = [](DataType from, DataType to) {
        const ShaveCall call = call_of("convert", {tensor(4096, 1, 1, from), tensor(4096, 1, 1, to)});
        return shave_cost(npu3720, call, core).cycles - core.call_cycles;
    };
    using enum DataType;
    CHECK(loop_cycles(f32, f16) == Approx(2 * loop_cycles(u8, f16)));
    CHECK(loop_cycles(f16, f32) == loop_cycles(f32, f16));
}

TEST_CASE("a normalisation pays for each plane, in either layout") {
    const ShaveCost planar = cost_of("mvn1", tensor(8, 16, 100));
    CHECK(planar.cycles == Approx(1500 + 100 * (290 + 128 * 0.237)));
    CHECK(planar.bound == "short rows");

    ShaveTensor interleaved = tensor(100, 8, 16);
    interleaved.order = 0x2431;
    CHECK(cost_of("mvn1", interleaved).cycles == planar.cycles);
}

TEST_CASE("softmax is slower on rows that start inside a CMX word") {
    const ShaveCost padded = cost_of("softmax", tensor(80, 1, 512));
    const ShaveCost unaligned = cost_of("softmax", tensor(77, 1, 512));
    CHECK(unaligned.cycles > 2 * padded.cycles);
    CHECK(unaligned.bound == "unaligned rows");
    CHECK(cost_of("softmax", tensor(1, 80, 512)).cycles == padded.cycles);
}

TEST_CASE("a gather waits for the rows that it reads from DDR, not for the whole table") {
    ShaveCall call = call_of("gather", {tensor(768, 30000, 1), tensor(64, 1, 1), tensor(768, 64, 1)});
    const double from_cmx = shave_cost(npu4000, call, core).cycles;
    call.arguments.tensors.front().at.memory = Memory::ddr;
    CHECK(shave_cost(npu4000, call, core).cycles == Approx(from_cmx + 64 * 400));
}

TEST_CASE("costs that nobody measured are flagged as defaults") {
    for (const char* kernel : {"", "roi_align"}) {
        const ShaveCost cost =
            shave_cost(npu4000, call_of(kernel, {tensor(1000, 1, 1), tensor(10, 1, 1)}), core);
        CHECK(cost.cycles == 900 + 2 * 1000);
        CHECK(cost.is_default);
    }
    CHECK(cost_of("eltwise_select_p00", tensor(128, 16, 1)).is_default);

    const ShaveCost without_tensors = shave_cost(npu4000, call_of("softmax", {}), core);
    CHECK(without_tensors.cycles == 900);
    CHECK(without_tensors.is_default);
}

TEST_CASE("a flush has a fixed cost, and a prefetch takes the cache misses") {
    ShaveCall call;
    call.range.is_cache_operation = true;
    CHECK(shave_cost(npu3720, call, core).cycles == 4096);
    CHECK(shave_cost(npu3720, call, core).cold_cycles == 0);
    call.range.prefetches_code = true;
    CHECK(shave_cost(npu4000, call, core).cold_cycles == 5000);
}

TEST_CASE("a speed-up shortens the loops and not the call") {
    ShaveParameters faster = core;
    faster.kernel_speedup = 2;
    const ShaveCall call = call_of("softmax", {tensor(77, 1, 64), tensor(77, 1, 64)});
    CHECK(shave_cost(npu4000, call, faster).cycles - 2000 ==
          Approx((shave_cost(npu4000, call, core).cycles - 2000) / 2));
}

TEST_CASE("the costs stay near Intel's profiled 5010 kernels") {
    std::map<std::string, std::vector<double>> errors;
    std::ifstream file(VPU_SIM_SOURCE_DIR "/tests/models/shave/profiled-5010.txt");
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with('#')) continue;
        std::string kernel;
        int length = 0;
        int rows = 0;
        double cycles = 0;
        std::istringstream(line) >> kernel >> length >> rows >> cycles;
        errors[kernel].push_back(
            std::abs(cost_of(kernel, tensor(length, 1, rows), npu5010).cycles / cycles - 1));
    }
    REQUIRE(errors.size() == 9);
    for (auto& [kernel, sorted] : errors) {
        std::ranges::sort(sorted);
        const double median = sorted.at(sorted.size() / 2);
        const double ninetieth = sorted.at(sorted.size() * 9 / 10);
        CAPTURE(kernel, sorted.size(), median, ninetieth);
        CHECK(median < 0.1);
    }
}

}  // namespace vpu
