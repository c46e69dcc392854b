#include "support/bench.h"

namespace vpu::test {

TEST_CASE("a link agent hides each transfer's latency behind the next") {
    DmaBench bench;
    bench.list_at(0, 0, {bench.load(1000), bench.load(1000), bench.load(1000)});
    REQUIRE(bench.run() == Spans{{0, 150}, {100, 250}, {200, 350}});
    CHECK(to_ns(bench.log.tasks[1].busy) == 100);
    CHECK(bench.journal.is_idle());
}

TEST_CASE("a link agent's reading of descriptors shows only behind short transfers") {
    NpuParameters chip = round_parameters();
    chip.dma.descriptor_ns = 30;
    DmaBench bench(chip);
    bench.list_at(0, 0, {bench.load(1000), bench.load(100), bench.load(100)});
    CHECK(bench.run() == Spans{{30, 180}, {130, 190}, {160, 220}});
}

TEST_CASE("a link agent ends transfers in order and limits their overlap") {
    NpuParameters chip = round_parameters();
    chip.dma.ddr_to_cmx.latency_cycles = 500;
    chip.dma.outstanding_transfers = 2;
    DmaBench bench(chip);
    const Record quick = dma_record(bench.ddr_buffer, bench.ddr_buffer, 1000);
    bench.list_at(0, 0, {bench.load(1000), quick, quick});
    CHECK(bench.run() == Spans{{0, 600}, {100, 600}, {600, 750}});
}

TEST_CASE("a link agent starts an ordered transfer once those before have ended") {
    DmaBench bench;
    bench.list_at(0, 0, {bench.load(1000), bench.load(1000, {{dma_4000::ordered, 1}})});
    CHECK(bench.run() == Spans{{0, 150}, {150, 300}});
}

namespace {

/// A list that lends its queue to SHAVE kernels, through a ring of two descriptors, and then loads 1000
/// bytes.
void lend_queue(DmaBench& bench, std::uint64_t return_barriers) {
    const auto empty = [&](FieldValues fields) {
        return dma_record(bench.ddr_buffer, bench.ddr_buffer, 0, fields);
    };
    const Record into_ring = empty({{dma_4000::link, cmx_address(bench.platform, 0, 0x129C0)}});
    const Record hand_back =
        empty({{dma_4000::barriers.wait, return_barriers}, {dma_4000::link, bench.place(bench.load(1000))}});
    bench.enqueue_at(0, make_engine(EngineKind::dma),
                     bench.place(joined({into_ring, into_ring, into_ring, hand_back})));
}

}  // namespace

TEST_CASE("a queue that is lent to SHAVE kernels goes on when they have ended") {
    DmaBench bench;
    bench.program(0, {1, 1});
    bench.task_at(0, 495, 0, 0b1);
    lend_queue(bench, 0b1);
    CHECK(bench.run() == Spans{{0, 50}, {500, 550}, {500, 650}});
}

TEST_CASE("a link into CMX from which nothing takes the queue back is refused") {
    DmaBench bench;
    lend_queue(bench, 0);
    CHECK_THROWS_WITH(bench.run(), Contains("no descriptor takes the queue back"));
}

TEST_CASE("a link agent that waits for a barrier holds up its list") {
    DmaBench bench;
    bench.program(0, {1, 1});
    bench.task_at(0, 495, 0, 0b1);
    bench.list_at(0, 0, {bench.load(1000, {{dma_4000::barriers.wait, 0b1}}), bench.load(1000)});
    CHECK(bench.run() == Spans{{500, 650}, {600, 750}});
}

TEST_CASE("a link agent that writes to a full work FIFO waits for room") {
    using namespace dma_4000;
    DmaBench bench;
    bench.list_at(0, 0,
                  {dma_record(bench.ddr_buffer, registers::dpu_fifo, 5 * 4,
                              {{loop_count, 1}, {destination.width, 4}, {destination.repeats[0], 4}})});
    at_ns(900, [&] { bench.fifos.at(EngineKind::dpu, 0).pop({}); });
    CHECK(bench.run() == Spans{{0, 900}});
}

TEST_CASE("a link agent refuses a list that loops") {
    DmaBench bench;
    const Address head = bench.place(bench.load(1000));
    dma_4000::link.write(bench.image.write(head, 8, "the link"), head);
    bench.enqueue_at(0, make_engine(EngineKind::dma), head);
    CHECK_THROWS_WITH(bench.run(), Contains("its list loops"));
}

TEST_CASE("a link agent refuses a transfer that leaves memory") {
    DmaBench bench;
    bench.list_at(0, 0, {bench.load((1 << 19) + 1)});
    CHECK_THROWS_WITH(bench.run(),
                      Contains("DMA 0 DDR") && Contains("its source") && Contains("outside memory"));
}

}  // namespace vpu::test
