#include "models/shave/shave_timing.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>
#include <fstream>
#include <map>
#include <sstream>

#include "models/isa/operator_attributes.h"
#include "models/shave/kernel_costs.h"

namespace vpu {
namespace {

using enum Platform;

constexpr ShaveParameters core{.clock_mhz = 1000,
                               .cold_start_us = 5,
                               .call_cycles = 900,
                               .ddr_access_ns = 400,
                               .cache_operation_cycles = 4096,
                               .default_cycles_per_element = 2,
                               .scalar_step_cycles = 10};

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

/// On one of six cores. Unless they are given, all attributes are 0.
ShaveCost timed(const ShaveCall& call, Platform platform = npu4000, const ShaveParameters& parameters = core,
                std::vector<std::uint8_t> attributes = {}) {
    attributes.resize(256);
    const auto read = [&](Address at, std::size_t size) { return Bytes(attributes).subspan(at, size); };
    return shave_cost(platform, call, read, parameters, 6);
}

template <typename Attributes>
ShaveCost timed_with(const ShaveCall& call, const Attributes& attributes) {
    return timed(call, npu4000, core, kernels::encode_attributes(attributes, 4));
}

ShaveCost cost_of(const std::string& kernel, const ShaveTensor& both, Platform platform = npu4000) {
    return timed(call_of(kernel, {both, both}), platform);
}

ShaveCost softmax_cost(int width, int height, int channels, int axis) {
    const ShaveTensor both = tensor(width, height, channels);
    return timed_with(
        call_of("softmax", {both, both}),
        kernels::SoftmaxAttributes{.axis = axis, .rank = 3, .axes = {{{width}, {height}, {channels}}}});
}

ShaveCall top_k_call(const std::string& kernel, int count) {
    ShaveCall call =
        call_of(kernel, {tensor(3200, 1, 1), tensor(count, 1, 1), tensor(count, 1, 1, DataType::i32)});
    call.outputs = 2;
    return call;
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
        return timed(call, npu3720).cycles - core.call_cycles;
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
    CHECK_FALSE(planar.is_default);
    CHECK(cost_of("mvn1", interleaved).is_default);
}

TEST_CASE("a normalisation across channels has one row") {
    const ShaveCall call = call_of("mvn1", {tensor(8, 16, 100), tensor(8, 16, 100)});
    CHECK(timed_with(call, kernels::Mvn1Attributes{.across_channels = 1}).cycles ==
          Approx(1500 + 290 + 12800 * 0.237));
}

TEST_CASE("softmax is measured only along whole vectors of the innermost axis") {
    CHECK(softmax_cost(64, 10, 1, 0).cycles == Approx(2000 + 10 * (20 + 64 * 0.272)));
    CHECK_FALSE(softmax_cost(64, 10, 1, 0).is_default);
    CHECK(softmax_cost(4, 10, 1, 0).is_default);
    CHECK_FALSE(softmax_cost(1, 64, 10, 1).is_default);
}

TEST_CASE("softmax over an outer axis works on whole planes, and is flagged") {
    const ShaveCost cost = softmax_cost(4, 400, 21, 2);
    CHECK(cost.cycles == Approx(2000 + 4 * 400 * 21 * 0.272));
    CHECK(cost.is_default);
}

TEST_CASE("TopK grows with the logarithm of k") {
    const double scan_cycles = 900 + 3200 * 0.0781 + 10;
    CHECK(timed(top_k_call("topk", 1)).cycles == Approx(scan_cycles));
    CHECK(timed(top_k_call("topk", 256)).cycles == Approx(scan_cycles + 3200 * 8 * 10));
    CHECK(timed(top_k_call("topk", 256)).bound == "scalar code");
}

TEST_CASE("kernels that move their own data divide the work among all cores") {
    ShaveCall call = top_k_call("topk_dma", 256);
    call.arguments.tensors.front().at.memory = Memory::ddr;
    CHECK(timed(call).cycles == Approx(900 + 400 + (timed(top_k_call("topk", 256)).cycles - 900) / 6));
}

TEST_CASE("a broadcast operand restarts the loop for each row") {
    const auto cycles_with = [](const ShaveTensor& other) {
        return timed(call_of("eltwise_mul", {tensor(32, 100, 1), other, tensor(32, 100, 1)})).cycles;
    };
    const double plain = cycles_with(tensor(32, 100, 1));
    CHECK(cycles_with(tensor(1, 1, 1)) == plain);
    CHECK(cycles_with(tensor(32, 1, 1)) == Approx(plain + 99 * 10));
    CHECK(cycles_with(tensor(1, 100, 1)) == Approx(plain + 99 * 10));
}

TEST_CASE("a recurrent kernel grows with its steps, and with the square of its state") {
    const auto loop_cycles = [](int state, int steps) {
        return timed(call_of("lstm_sequence", {tensor(4 * state, steps, 1), tensor(state, steps, 1)}))
                   .cycles -
               2300;
    };
    CHECK(loop_cycles(256, 10) == Approx(10 * 256 * (2 * 256 * 0.117 + 10)));
    CHECK(loop_cycles(512, 20) == Approx(20 * 512 * (2 * 512 * 0.117 + 10)));
}

TEST_CASE("attention to a cache pays for the cache's keys, and not only for the new one") {
    const ShaveTensor token = tensor(64, 1, 8);
    const auto cycles_with = [&](int cached_keys) {
        const ShaveTensor cache = tensor(64, cached_keys, 8);
        ShaveCall call =
            call_of("attention_dma_flash", {token, token, token, cache, cache, token, cache, cache});
        call.outputs = 3;
        return timed(call).cycles;
    };
    CHECK(cycles_with(2048) - cycles_with(1024) == Approx(8 * 1024 * 1.5 * 0.272));
}

TEST_CASE("a Fourier transform pays for the lengths of the axes that it goes along") {
    const ShaveCall call = call_of("dft", {tensor(2, 32, 96), tensor(2, 32, 96)});
    const auto cycles_along = [&](kernels::Integers axes) {
        return timed_with(call, kernels::FourierAttributes{std::move(axes)}).cycles;
    };
    CHECK(cycles_along({1, 2}) - cycles_along({2}) == Approx(2 * 32 * 96 * 32 * 2 * 0.117));
}

TEST_CASE("an embedding bag pays for each index, however few the bags") {
    const auto cycles_with = [](int indices) {
        return timed(call_of("embedding_bag_packed_sum",
                             {tensor(64, 1, 1), tensor(indices, 1, 1), tensor(64, 1, 1)}))
            .cycles;
    };
    CHECK(cycles_with(200) - cycles_with(100) == Approx(100 * (64 * 0.117 + 6 * 10)));
}

TEST_CASE("a pool pays for each tap of its window") {
    const ShaveCall call = call_of("max_pool", {tensor(30, 30, 1), tensor(10, 10, 1)});
    const auto loop_cycles = [&](int side) {
        return timed_with(call, kernels::PoolAttributes{.window = {1, side, side}}).cycles - 900;
    };
    CHECK(loop_cycles(3) == Approx(9 * loop_cycles(1)));
}

TEST_CASE("every kernel that can be recognised has a cost on both widths of core") {
    std::ifstream file(VPU_SIM_SOURCE_DIR "/configs/shave/kernels.txt");
    int kernels = 0;
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with('#')) continue;
        const std::string kernel = line.substr(line.find(' ') + 1);
        CAPTURE(kernel);
        REQUIRE(find_kernel_cost(128, kernel) != nullptr);
        REQUIRE(find_kernel_cost(512, kernel) != nullptr);
        REQUIRE(std::isfinite(cost_of(kernel, tensor(0, 1, 1)).cycles));
        REQUIRE(cost_of(kernel, tensor(64, 64, 32)).cycles > cost_of(kernel, tensor(64, 1, 1)).cycles);
        ++kernels;
    }
    CHECK(kernels > 2000);
}

TEST_CASE("softmax is slower on rows that start inside a CMX word") {
    const ShaveCost padded = cost_of("softmax", tensor(80, 1, 512));
    const ShaveCost unaligned = cost_of("softmax", tensor(77, 1, 512));
    CHECK(unaligned.cycles > 2 * padded.cycles);
    CHECK(unaligned.bound == "unaligned rows");
    CHECK(cost_of("softmax", tensor(1, 80, 512)).cycles == padded.cycles);
}

TEST_CASE("a gather waits for the rows that it reads from DDR, not for the whole table") {
    ShaveCall call = call_of("gather", {tensor(384, 30000, 1), tensor(64, 1, 1), tensor(384, 64, 1)});
    const double from_cmx = timed(call).cycles;
    call.arguments.tensors.front().at.memory = Memory::ddr;
    CHECK(timed(call).cycles == Approx(from_cmx + 64 * 400));
}

TEST_CASE("a kernel that streams from DDR stalls for each piece of a long run") {
    ShaveCall call = call_of("activation_gelu", {tensor(5120, 1, 1), tensor(5120, 1, 1)});
    const double from_cmx = timed(call).cycles;
    call.arguments.tensors.front().at.memory = Memory::ddr;
    CHECK(timed(call).cycles == Approx(from_cmx + 10 * 400));
    CHECK(timed(call).is_default);
}

TEST_CASE("costs that nobody measured are flagged as defaults") {
    const ShaveCost unknown = timed(call_of("", {tensor(1000, 1, 1), tensor(10, 1, 1)}));
    CHECK(unknown.cycles == 900 + 2 * 1000);
    CHECK(unknown.is_default);
    CHECK(cost_of("activation_gelu", tensor(128, 16, 1, DataType::f32)).is_default);
    CHECK(cost_of("eltwise_select_p00", tensor(128, 16, 1)).is_default);

    const ShaveCost without_tensors = timed(call_of("softmax", {}));
    CHECK(without_tensors.cycles == 900);
    CHECK(without_tensors.is_default);
}

TEST_CASE("a flush has a fixed cost, and a prefetch takes the cache misses") {
    ShaveCall call;
    call.range.is_cache_operation = true;
    CHECK(timed(call, npu3720).cycles == 4096);
    CHECK(timed(call, npu3720).cold_cycles == 0);
    call.range.prefetches_code = true;
    CHECK(timed(call).cold_cycles == 5000);
}

TEST_CASE("a speed-up shortens the loops and not the call") {
    ShaveParameters faster = core;
    faster.kernel_speedup = 2;
    const ShaveCall call = call_of("softmax", {tensor(77, 1, 64), tensor(77, 1, 64)});
    CHECK(timed(call, npu4000, faster).cycles - 2000 == Approx((timed(call).cycles - 2000) / 2));
}

TEST_CASE("a family's speed-up shortens its own kernels and those estimated from them, and no other") {
    ShaveParameters faster = core;
    faster.speedup.activation = 2;
    const auto saved_cycles = [&](const char* kernel) {
        const ShaveCall call = call_of(kernel, {tensor(4096, 1, 1), tensor(4096, 1, 1)});
        return timed(call).cycles - timed(call, npu4000, faster).cycles;
    };
    CHECK(saved_cycles("activation_gelu") == Approx(4096 * 0.344 / 2));
    CHECK(saved_cycles("activation_gelu_tanh") == Approx(4096 * 0.344 / 2));
    CHECK(saved_cycles("softmax") == 0);
    CHECK(saved_cycles("convert") == 0);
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
