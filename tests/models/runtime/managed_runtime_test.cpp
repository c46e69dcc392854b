#include "models/isa/inference_layout.h"
#include "models/isa/shave_layout.h"
#include "support/bench.h"

namespace vpu::test {

namespace {

/// The 5020's entry is the managed inference itself. Each DMA list is a work item; the first starts at once.
Address place_managed(ChipBench& bench, int mode, const std::vector<Address>& lists,
                      const std::vector<Record>& barriers) {
    std::vector<Record> items;
    items.reserve(lists.size());
    for (const Address head : lists)
        items.push_back(with(Record(work_item::bytes), {{work_item::pointer, head}, {work_item::type, 1}}));
    return bench.place(
        with(Record(managed::bytes), {{managed::mode, mode},
                                      {managed::final_barrier, 1},
                                      {managed::bootstrap_items, 1},
                                      {managed::work_items.address, bench.place(joined(items))},
                                      {managed::work_items.count, items.size()},
                                      {managed::barriers.address, bench.place(joined(barriers))},
                                      {managed::barriers.count, barriers.size()},
                                      {managed::initial_barriers.address, bench.place(Record(4))},
                                      {managed::initial_barriers.count, 1}}));
}

/// Two uses of barrier 0. The first lies between two DMAs and enqueues a third, which produces the second.
Address place_partial(ChipBench& bench, int first_producers = 1) {
    using namespace barrier_row;
    const Record posts = bench.load(1000, {{dma_4000::barriers.post, 0b1}});
    const Record waits = bench.load(1000, {{dma_4000::barriers.wait, 0b1}});
    return place_managed(
        bench, managed::partial_mode, {bench.place_list({posts, waits}), bench.place_list({posts})},
        {with(
             Record(managed_bytes),
             {{next_use, 1}, {producers, first_producers}, {consumers, 1}, {first_item, 1}, {item_count, 1}}),
         with(Record(managed_bytes), {{next_use, no_barrier}, {producers, 1}})});
}

}  // namespace

TEST_CASE("partial management programs barriers ahead and enqueues on their interrupts") {
    ChipBench bench(round_parameters(Platform::npu5020));
    REQUIRE(bench.run({place_partial(bench)}));
    // Start-up, two uses of the barrier, enqueue, interrupt, enqueue.
    CHECK(bench.log.spans(EngineKind::firmware) ==
          Spans{{0, 1000}, {1000, 1020}, {1020, 1040}, {1195, 1395}, {1395, 1415}});
    CHECK(bench.log.spans(EngineKind::dma) == Spans{{1040, 1190}, {1195, 1345}, {1415, 1565}});
    CHECK(to_ns(bench.log.inferences.at(0).device_end) == 1565);
}

TEST_CASE("partial management reprograms a barrier that has no FIFO on its interrupt") {
    NpuParameters chip = round_parameters(Platform::npu5020);
    chip.barrier.fifo_depth = 0;
    ChipBench bench(chip);
    REQUIRE(bench.run({place_partial(bench)}));
    CHECK(bench.log.spans(EngineKind::firmware) ==
          Spans{{0, 1000}, {1000, 1010}, {1010, 1030}, {1185, 1385}, {1385, 1395}, {1395, 1415}});
}

TEST_CASE("partial management names what a stalled schedule waits for") {
    ChipBench bench(round_parameters(Platform::npu5020));
    REQUIRE_FALSE(bench.run({place_partial(bench, 2)}));
    const auto lines = bench.npu.elements()[0].describe_stall();
    REQUIRE(lines.size() == 2);
    CHECK_THAT(lines[0], Contains("DMA 0 DDR") && Contains("waits for barrier 0 (virtual 0)"));
    CHECK(lines[1] == "firmware: work item 1 waits for barrier 0 (virtual 0) to be consumed");
}

TEST_CASE("partial management runs groups of tiles side by side on shared DMA channels") {
    NpuParameters chip = round_parameters(Platform::npu5020);
    chip.runtime = {};
    ChipBench bench(chip, 2);
    REQUIRE(bench.run({place_partial(bench), 2, 2}));
    const auto& inferences = bench.log.inferences;
    CHECK(inferences.at(0).first_tile + inferences.at(1).first_tile == 1);
    // The channel streams the six transfers without a pause.
    CHECK(to_ns(inferences.at(0).device_end) == 5 * 100 + 50);
    CHECK(to_ns(inferences.at(1).device_end) == 6 * 100 + 50);
}

TEST_CASE("the runtimes of two groups take turns on one core") {
    NpuParameters chip = round_parameters(Platform::npu5020);
    chip.runtime = {.start_up_us = 1};
    ChipBench bench(chip, 2);
    REQUIRE(bench.run({place_partial(bench), 2, 2}));
    std::vector<double> start_up_ends_ns;
    for (const TaskEvent& task : bench.log.tasks) {
        if (task.id == 1) start_up_ends_ns.push_back(to_ns(task.end));
    }
    CHECK(start_up_ends_ns == std::vector<double>{1000, 2000});
}

TEST_CASE("a runtime interrupts the job scheduler") {
    NpuParameters chip = round_parameters(Platform::npu5020);
    chip.runtime = {.start_up_us = 1};
    chip.host.job_scheduler.submit_us = 10;
    ChipBench bench(chip, 2);
    REQUIRE(bench.run({place_partial(bench), 2, 2}));
    std::vector<double> start_up_ends_ns;
    for (const TaskEvent& task : bench.log.tasks) {
        if (task.id == 1) start_up_ends_ns.push_back(to_ns(task.end));
    }
    CHECK(start_up_ends_ns == std::vector<double>{11'000, 22'000});
}

TEST_CASE("full management leaves barriers and fetching and enqueueing to DMAs") {
    ChipBench bench(round_parameters(Platform::npu5020));
    const Address counts =
        bench.place(with(Record(4), {{barrier_word::producers, 1}, {barrier_word::is_final, 1}}));
    const Address descriptors = bench.place(
        joined({with(Record(64), {{shave_4000.type, first_cache_range_type}}),
                with(Record(96), {{shave_4000.range, 0x1000}, {shave_4000.barriers.post, 0b1}})}));
    const Address pointer =
        bench.place(with(Record(4), {{fifo_pointer, 0x1040 >> registers::pointer_shift}}));
    const Address list =
        bench.place_list({dma_record(counts, registers::barrier_fifo, 4),
                          dma_record(descriptors, cmx_address(bench.platform, 0, 0x1000), 160),
                          dma_record(pointer, registers::shave_fifo + registers::stride, 4)});
    REQUIRE(bench.run({place_managed(bench, managed::full_mode, {list}, {})}));

    CHECK(bench.log.spans(EngineKind::firmware) == Spans{{0, 1000}, {1000, 1020}});
    CHECK(bench.log.spans(EngineKind::dma) == Spans{{1020, 1070.4}, {1020.4, 1086.4}, {1036.4, 1086.8}});
    CHECK(bench.log.spans(EngineKind::shave) == Spans{{1086.8, 1186.8}});
    CHECK(name(bench.log.tasks.back().engine) == "SHAVE 0.1");
}

}  // namespace vpu::test
