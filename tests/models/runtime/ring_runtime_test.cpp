#include "models/isa/inference_layout.h"
#include "models/isa/rings.h"
#include "support/bench.h"

namespace vpu::test {

namespace {

/// A list of DMAs of 1000 bytes that all produce the one barrier.
Address place_ring_schedule(ChipBench& bench, std::size_t count) {
    using namespace dma_3720;
    std::vector<Record> dmas;
    for (std::size_t next = 1; next <= count; ++next) {
        dmas.push_back(with(Record(128), {{dma_3720::link, next < count ? fixed_rings(1).dma0.slot(next) : 0},
                                          {source.address, bench.ddr_buffer},
                                          {destination.address, bench.cmx_buffer},
                                          {plane_bytes, 1000},
                                          {barriers_on, 1},
                                          {barriers_1d.post, 0b1},
                                          {start_after, 1}}));
    }
    const Record barrier = with(Record(barrier_row::runtime_bytes),
                                {{barrier_row::next_use, no_barrier}, {barrier_row::producers, count}});
    return bench.place(
        with(Record(mapped_3720::bytes), {{mapped_3720::dma0.address, bench.place(joined(dmas))},
                                          {mapped_3720::dma0.count, count},
                                          {mapped_3720::barriers.address, bench.place(barrier)},
                                          {mapped_3720::barriers.count, 1}}));
}

/// The same on 4000, in the ring of the CMX channel, which follows one slot of the DDR channel's.
Address place_ring_schedule_4000(ChipBench& bench, std::size_t count, std::uint32_t slots) {
    using namespace mapped_4000;
    const Ring ring{cmx_address(Platform::npu4000, 0, cmx_descriptors_offset + 224), slots, 224};
    std::vector<Record> dmas;
    for (std::size_t next = 1; next <= count; ++next) {
        dmas.push_back(bench.load(1000, {{dma_4000::link, next < count ? ring.slot(next) : 0},
                                         {dma_4000::barriers.post, 0b1},
                                         {dma_4000::start_after, 1}}));
    }
    const Record barrier = with(Record(barrier_row::runtime_bytes),
                                {{barrier_row::next_use, no_barrier}, {barrier_row::producers, count}});
    return bench.place(with(Record(bytes), {{dma_slots[0], 1},
                                            {dma_slots[1], slots},
                                            {list(Row::cmx_dmas, 0).address, bench.place(joined(dmas))},
                                            {list(Row::cmx_dmas, 0).count, count},
                                            {barriers.address, bench.place(barrier)},
                                            {barriers.count, 1}}));
}

/// Those that start when the one before has ended. The others overlap it.
std::vector<std::size_t> dmas_after_a_pause(const ChipBench& bench) {
    const Spans spans = bench.log.spans(EngineKind::dma);
    std::vector<std::size_t> late;
    for (std::size_t dma = 1; dma < spans.size(); ++dma) {
        if (spans[dma].front() > spans[dma - 1].back()) late.push_back(dma);
    }
    return late;
}

}  // namespace

TEST_CASE("a 4000 blob without workload management is fed through the slots that it asks for") {
    ChipBench bench(round_parameters(Platform::npu4000));
    REQUIRE(bench.run({place_ring_schedule_4000(bench, 4, 3)}));
    CHECK(dmas_after_a_pause(bench) == std::vector<std::size_t>{3});
}

TEST_CASE("rings that do not fit below the tensors are refused") {
    ChipBench bench(round_parameters(Platform::npu4000));
    CHECK_THROWS_WITH(bench.run({place_ring_schedule_4000(bench, 2, 400)}),
                      Contains("more slots than CMX has"));
}

TEST_CASE("runtime management releases work on the feeder's interrupt") {
    ChipBench bench(round_parameters(Platform::npu3720));
    REQUIRE(bench.run({place_ring_schedule(bench, 2)}));
    // Start-up, setting up the feeder, the barrier, the feeder's 256 bytes, its interrupt, enqueue.
    CHECK(bench.log.spans(EngineKind::firmware) ==
          Spans{{0, 1000}, {1000, 1030}, {1030, 1040}, {1030, 1105.6}, {1105.6, 1305.6}, {1305.6, 1325.6}});
    CHECK(bench.log.spans(EngineKind::dma) == Spans{{1325.6, 1475.6}, {1425.6, 1575.6}});
}

TEST_CASE(
    "runtime management reuses ring slots that no barrier proves clean only once the ring has run dry") {
    ChipBench bench(round_parameters(Platform::npu3720));
    REQUIRE(bench.run({place_ring_schedule(bench, 260)}));
    CHECK(dmas_after_a_pause(bench) == std::vector<std::size_t>{256});
}

}  // namespace vpu::test
