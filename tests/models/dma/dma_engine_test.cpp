#include "support/bench.h"

namespace vpu::test {

TEST_CASE("a DMA takes its descriptor's read and its stream and its latencies") {
    NpuParameters chip = round_parameters();
    chip.dma.descriptor_ns = 20;
    chip.dma.ddr_to_cmx.fill_cycles = 8;
    chip.ddr.read_latency_ns = 200;
    DmaBench bench(chip);
    bench.list_at(0, 0, {bench.load(1000)});
    CHECK(bench.run() == Spans{{20, 20 + 1 + 200 + 50 + 8}});
}

TEST_CASE("a DMA channel has no more than its window under way") {
    NpuParameters chip = round_parameters();
    chip.dma.outstanding_bursts = 2;
    chip.ddr.read_latency_ns = 199;
    DmaBench bench(chip);
    bench.list_at(0, 0, {bench.load(3000)});
    CHECK(bench.run() == Spans{{0, 3 * 200 + 50}});
}

TEST_CASE("a long DMA that DDR's latency holds back moves a window in each round trip") {
    NpuParameters chip = round_parameters();
    chip.dma.outstanding_bursts = 16;
    chip.ddr = {.bandwidth_gb_s = 10, .npu_share = 1, .read_latency_ns = 900};
    DmaBench bench(chip);
    bench.list_at(0, 0, {bench.load(10 * 8000)});
    CHECK(bench.run() == Spans{{0, 10 * (100 + 900) + 7 * 100 + 50}});
}

TEST_CASE("a DMA from CHW to HWC moves one element a cycle") {
    using namespace dma_4000;
    DmaBench bench;
    bench.list_at(0, 0,
                  {bench.load(3 * 64 * 2, {{loop_count, 2},
                                           {destination.width, 2},
                                           {destination.repeats[0], 63},
                                           {destination.strides[0], 6},
                                           {destination.repeats[1], 2},
                                           {destination.strides[1], 2}})});
    REQUIRE(bench.run() == Spans{{0, 3 * 64 + 50}});
    CHECK(to_ns(std::get<DmaWork>(bench.log.tasks[0].work).stride_penalty) == 153.6);
    CHECK(bench.log.tasks[0].bound == "DMA short runs");
}

TEST_CASE("a strided DMA costs DDR a whole line for each run") {
    using namespace dma_4000;
    NpuParameters chip = round_parameters();
    chip.ddr.bandwidth_gb_s = 1;
    DmaBench bench(chip);
    bench.list_at(
        0, 0,
        {bench.load(
            100, {{loop_count, 1}, {source.width, 10}, {source.repeats[0], 9}, {source.strides[0], 256}})});
    CHECK(bench.run() == Spans{{0, 10 * 64 + 50}});
}

TEST_CASE("a short run takes longer in DDR than in CMX") {
    using namespace dma_4000;
    NpuParameters chip = round_parameters();
    chip.dma.ddr_run_cycles = 4;
    DmaBench bench(chip);
    const auto in_runs = [&](const Side& side, std::uint32_t run_bytes) {
        return bench.load(1000, {{loop_count, 1},
                                 {side.width, run_bytes},
                                 {side.repeats[0], 1000 / run_bytes - 1},
                                 {side.strides[0], 256}});
    };
    bench.list_at(0, 0, {in_runs(source, 20)});
    bench.list_at(1000, 0, {in_runs(destination, 20)});
    bench.list_at(2000, 0, {in_runs(source, 100)});
    CHECK(bench.run() == Spans{{0, 50 * 5 + 50}, {1000, 1150}, {2000, 2150}});
}

TEST_CASE("DMAs that gather or convert or fill take the time of their larger side") {
    using namespace dma_4000;
    DmaBench bench;
    bench.list_at(0, 0, {bench.load(100, {{source_list_mode, indexed_list}, {list_size, 30}})});
    bench.list_at(1000, 0, {bench.load(2000, {{conversion, 3}, {destination.width, 1000}})});
    bench.list_at(2000, 0, {dma_record(0, bench.cmx_buffer, 1000, {{fill, 1}})});
    bench.list_at(3000, 0, {dma_record(0, 0, 0)});
    CHECK(bench.run() == Spans{{0, 350}, {1000, 1250}, {2000, 2150}, {3000, 3050}});
}

TEST_CASE("a DMA that decompresses reads the short side and keeps its decompressor's pace") {
    using namespace dma_4000;
    NpuParameters chip = round_parameters();
    chip.dma.decompressor_bytes_per_cycle = 20;
    DmaBench bench(chip);
    bench.list_at(0, 0, {bench.load(1000, {{acceleration, 2}, {destination.width, 1500}})});
    bench.list_at(1000, 0, {bench.load(1000, {{acceleration, 2}, {destination.width, 4000}})});
    CHECK(bench.run() == Spans{{0, 100 + 50}, {1000, 1000 + 200 + 50}});
}

TEST_CASE("a DMA cannot decompress on a chip without a decompressor") {
    NpuParameters chip = round_parameters();
    chip.dma.decompressor = "none";
    DmaBench bench(chip);
    bench.list_at(0, 0, {bench.load(1000, {{dma_4000::acceleration, 2}})});
    CHECK_THROWS_WITH(bench.run(), Catch::Contains("dma.decompressor is none"));
}

TEST_CASE("link agents take turns at one DMA channel") {
    NpuParameters chip = round_parameters();
    chip.dma.channels_per_engine = 1;
    DmaBench bench(chip);
    bench.list_at(0, 0, {bench.load(1000), bench.load(1000)});
    bench.list_at(10, 1, {bench.load(1000)});
    CHECK(bench.run() == Spans{{0, 150}, {10, 250}, {100, 350}});
}

TEST_CASE("two DMA channels stream side by side") {
    DmaBench bench;
    bench.list_at(0, 0, {bench.load(1000), bench.load(1000)});
    bench.list_at(10, 1, {bench.load(1000)});
    CHECK(bench.run() == Spans{{0, 150}, {10, 160}, {100, 250}});
}

TEST_CASE("two DMA channels share DDR slice by slice") {
    NpuParameters chip = round_parameters();
    chip.ddr.bandwidth_gb_s = 10;
    DmaBench bench(chip);
    bench.list_at(0, 0, {bench.load(4000)});
    bench.list_at(1, 1, {bench.load(4000)});
    CHECK(bench.run() == Spans{{0, 750}, {1, 850}});
}

namespace {

/// A long transfer that keeps DDR busy, and a short one that comes in its middle.
void check_busy_channels() {
    NpuParameters chip = round_parameters();
    chip.ddr.bandwidth_gb_s = 10;
    DmaBench bench(chip);
    bench.list_at(0, 0, {bench.load(8000)});
    bench.list_at(450, 1, {bench.load(1000)});
    // Its slices reach DDR at 0 ns, in pairs at 100 and 300, and then at 500, 600 and 700.
    CHECK(bench.run() == Spans{{450, 600 + 50}, {0, 900 + 50}});
}

}  // namespace

TEST_CASE("a late DMA gets its turn among the slices of a long one") { check_busy_channels(); }

TEST_CASE("a late DMA gets the same turn where slices are issued ahead of time") {
    Stepper::allow_running_ahead();
    check_busy_channels();
}

TEST_CASE("a DMA that nothing disturbs needs no event for each slice") {
    Stepper::allow_running_ahead();
    DmaBench bench;
    bench.list_at(0, 0, {bench.load(400'000)});
    CHECK(bench.run() == Spans{{0, 40'000 + 50}});
    CHECK(sc_core::sc_delta_count() < 10);
}

}  // namespace vpu::test
