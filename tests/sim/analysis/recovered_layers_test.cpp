#include <catch2/catch.hpp>

#include "sim/analysis/test_schedule.h"
#include "support/shared.h"

namespace vpu {
namespace {

constexpr auto cmx = TestSchedule::cmx;
constexpr Xyz picture{4, 4, 16};

void make_3x3(DpuInvariant& task) { task.window = {3, 3, 1, 1}; }

Names compute_names(const TestSchedule& schedule) {
    Names names;
    for (const Layer& layer : schedule.analysis().layers) {
        if (layer.kind == Purpose::compute) names.push_back(layer.name);
    }
    return names;
}

TEST_CASE("equal layers in a row stay apart and are numbered") {
    TestSchedule schedule;
    schedule.add_chain(2);
    CHECK(compute_names(schedule) == Names{"conv 1x1 16->16 @4x4", "conv 1x1 16->16 @4x4 #2"});
}

TEST_CASE("pieces cut over height and run on two tiles are one layer") {
    TestSchedule schedule;
    schedule.load_weights({Memory::cmx, 0b11, cmx(2, 0).offset}, 32);
    for (const int tile : {0, 1}) {
        schedule.copy(schedule.input(), cmx(0, tile), 256);
        change(schedule.conv(cmx(0, tile), picture, cmx(2, tile), cmx(1, tile), 32).invariant, make_3x3);
    }
    const Layer layer = layer_named(schedule.analysis(), "conv 3x3 16->32 @8x4");
    CHECK(layer.dpu_tasks == std::vector<DpuTaskPlace>{{0, 0}, {1, 0}});
    CHECK(layer.usage.counts.dma == 2);
}

TEST_CASE("pieces cut over channels are one layer, whose reader sees them all") {
    TestSchedule schedule;
    schedule.copy(schedule.input(), cmx(0, 0), 256);
    for (const int first_channel : {0, 32}) {
        schedule.load_weights(cmx(2, 0), 32);
        DpuWork& piece = schedule.conv(cmx(0, 0), picture, cmx(2, 0), cmx(1, 0), 32);
        change(piece.invariant, [](DpuInvariant& task) { task.output_size.z = 64; });
        change(piece.variant, [&](DpuVariant& variant) { variant.output.start.z = first_channel; });
    }
    schedule.kernel("activation_gelu", cmx(1, 0), cmx(3, 0), 1024);
    CHECK(compute_names(schedule) == Names{"conv 1x1 16->64 @4x4", "gelu 1x1024"});
}

TEST_CASE("the interleaved pieces of fused layers are sorted back into their layers") {
    TestSchedule schedule;
    schedule.load_weights(cmx(2, 0), 16);
    schedule.load_weights(cmx(3, 0), 16);
    for (int piece = 0; piece < 3; ++piece) {
        schedule.copy(schedule.input(), cmx(0, 0), 256);
        schedule.conv(cmx(0, 0), picture, cmx(2, 0), cmx(1, 0), 16);
        schedule.conv(cmx(1, 0), picture, cmx(3, 0), cmx(0, 0), 16);
        schedule.copy(cmx(0, 0), schedule.output(), 256);
    }
    const Analysis analysis = schedule.analysis();
    CHECK(layer_named(analysis, "conv 1x1 16->16 @12x4").dpu_tasks ==
          std::vector<DpuTaskPlace>{{0, 0}, {0, 2}, {0, 4}});
    CHECK(layer_named(analysis, "conv 1x1 16->16 @12x4 #2").dpu_tasks ==
          std::vector<DpuTaskPlace>{{0, 1}, {0, 3}, {0, 5}});
}

TEST_CASE("pieces cut over width take their shape from the input picture") {
    TestSchedule schedule;
    schedule.blob.inputs[0].shape = {1, 16, 16, 32};
    schedule.blob.inputs[0].layout = "NCHW";
    schedule.load_weights(cmx(2, 0), 16);
    for (int piece = 0; piece < 4; ++piece) {
        schedule.copy(schedule.input(), cmx(0, 0), 512);
        change(schedule.conv(cmx(0, 0), {4, 8, 16}, cmx(2, 0), cmx(1, 0), 16).invariant, make_3x3);
        schedule.copy(cmx(1, 0), schedule.output(), 512);
    }
    CHECK(compute_names(schedule) == Names{"conv 3x3 16->16 @8x16"});
}

TEST_CASE("equal layers on one input stay apart if they feed different operands") {
    TestSchedule schedule;
    schedule.copy(schedule.input(), cmx(0, 0), 256);
    for (const int buffer : {3, 4}) {
        schedule.load_weights(cmx(2, 0), 16);
        schedule.conv(cmx(0, 0), picture, cmx(2, 0), cmx(buffer, 0), 16);
    }
    schedule.dpu(DpuOperation::add, cmx(3, 0), picture, cmx(4, 0), cmx(0, 0), picture);
    CHECK(compute_names(schedule) == Names{"conv 1x1 16->16 @4x4", "conv 1x1 16->16 @4x4 #2", "add 16 @4x4"});
}

TEST_CASE("spills and layout conversions have rows of their own, tied to their layers") {
    TestSchedule schedule;
    DmaWork& transposition = schedule.copy(schedule.input(), cmx(0, 0), 256);
    change(transposition.descriptor, [](DmaDescriptor& dma) {
        dma.destination = {cmx(0, 0), 1, {{{16, 16}, {16, 1}}}};
    });
    transposition.stride_penalty = from_us(0.9);
    schedule.load_weights(cmx(2, 0), 16);
    schedule.conv(cmx(0, 0), picture, cmx(2, 0), cmx(1, 0), 16);
    schedule.copy(cmx(1, 0), schedule.scratch(), 256);
    schedule.copy(schedule.scratch(), cmx(3, 0), 256);
    schedule.kernel("softmax", cmx(3, 0), cmx(4, 0), 256);
    const Analysis analysis = schedule.analysis();

    REQUIRE(names_of(analysis) == Names{"start-up", "conv 1x1 16->16 @4x4 (conversion)",
                                        "conv 1x1 16->16 @4x4", "conv 1x1 16->16 @4x4 (spill)",
                                        "softmax 1x256"});
    CHECK(analysis.layers[1].serves == 2);
    CHECK(analysis.layers[1].bound == "DMA: strided runs");
    CHECK(analysis.layers[1].usage.stride_penalty == from_us(0.9));
    CHECK(analysis.layers[3].serves == 2);
    CHECK(analysis.layers[3].usage.ddr_bytes == 512);
}

}  // namespace
}  // namespace vpu
