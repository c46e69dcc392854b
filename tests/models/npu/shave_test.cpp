#include "models/isa/shave_layout.h"
#include "support/bench.h"

namespace vpu::test {

namespace {

/// Fetches an invocation without tensors, and its range. The kernel's code is the one byte `kernel`.
void fetch_invocation(Bench& bench, std::uint32_t slot, std::uint8_t kernel, std::uint32_t next = 0) {
    const std::uint32_t range = slot + 0x100;
    bench.fetch(range, with(Record(shave_range_bytes(bench.platform)),
                            {{shave_4000.code, bench.place({kernel})}, {shave_4000.code_bytes, 1}}));
    bench.fetch(
        slot,
        with(Record(shave_invocation_bytes(bench.platform)),
             {{shave_4000.range, range}, {shave_4000.arguments, bench.ddr_buffer}, {shave_4000.next, next}}));
}

/// Enqueues two invocations for the first core, and gives their spans.
Spans run_two_invocations(bool fifo_per_shave) {
    TileBench bench;
    at_ns(1, [&] { bench.fifos.reset(fifo_per_shave); });
    fetch_invocation(bench, 0x1000, 1);
    fetch_invocation(bench, 0x2000, 1);
    bench.enqueue_at(10, make_engine(EngineKind::shave), 0x1000);
    bench.enqueue_at(20, make_engine(EngineKind::shave), 0x2000);
    run_simulation();
    return bench.log.spans(EngineKind::shave);
}

}  // namespace

TEST_CASE("a SHAVE boots once and starts cold once for each kernel") {
    NpuParameters chip = round_parameters();
    chip.shave.boot_us = 1;
    chip.shave.cold_start_us = 0.5;
    TileBench bench(chip);
    at_ns(10, [&] { bench.fifos.reset(true); });
    fetch_invocation(bench, 0x1000, 1, 0x2000);
    fetch_invocation(bench, 0x2000, 1, 0x3000);
    fetch_invocation(bench, 0x3000, 2);
    bench.enqueue_at(200, make_engine(EngineKind::shave), 0x1000);
    run_simulation();

    REQUIRE(bench.log.spans(EngineKind::shave) == Spans{{200, 1610}, {1610, 1710}, {1710, 2310}});
    CHECK(to_ns(std::get<ShaveWork>(bench.log.tasks[0].work).cold_time) == 810 + 500);
}

TEST_CASE("SHAVEs that share a FIFO take work as they are free") {
    CHECK(run_two_invocations(false) == Spans{{10, 110}, {20, 120}});
}

TEST_CASE("a SHAVE with a FIFO of its own runs all of it") {
    CHECK(run_two_invocations(true) == Spans{{10, 110}, {110, 210}});
}

TEST_CASE("a SHAVE faults on a range that is overwritten early") {
    TileBench bench;
    at_ns(1, [&] { bench.fifos.reset(true); });
    fetch_invocation(bench, 0x1000, 1);
    bench.enqueue_at(10, make_engine(EngineKind::shave), 0x1000);
    at_ns(50, [&] { bench.fetch(0x1100, Record(8)); });
    CHECK_THROWS_WITH(run_simulation(), Contains("0x1100 of tile 0, is overwritten"));
}

}  // namespace vpu::test
