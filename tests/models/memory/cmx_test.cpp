#include "support/bench.h"

namespace vpu::test {

TEST_CASE("a CMX multicast reaches each tile of its mask") {
    Bench bench;
    const Record content{1, 2, 3, 4};
    bench.cmx.store({Memory::cmx, 0b11, 0x100}, content, ddr_base);
    bench.cmx.invalidate({Memory::cmx, 0b01, 0x103}, 1);

    const Cmx::Descriptor copy = bench.cmx.descriptor(cmx_address(bench.platform, 1, 0x102), 2);
    CHECK(Record(copy.record.begin(), copy.record.end()) == Record{3, 4});
    CHECK(copy.origin == ddr_base + 2);
    CHECK_THROWS_AS(bench.cmx.descriptor(cmx_address(bench.platform, 0, 0x102), 2), ScheduleFault);
}

TEST_CASE("each CMX tile has a port to read and one to write") {
    Bench bench;
    CHECK(to_ns(bench.cmx.time_access(Access::write, now(), 0b01, 4000)) == 4);
    CHECK(to_ns(bench.cmx.time_access(Access::read, now(), 0b01, 1000)) == 1);
    CHECK(to_ns(bench.cmx.time_access(Access::write, now(), 0b11, 1000)) == 5);
    CHECK(to_ns(bench.cmx.time_access(Access::write, now(), 0b10, 1000)) == 2);
}

namespace {

/// All banks move 100 bytes a nanosecond, and a conflict costs two accesses.
NpuParameters with_conflicts() {
    NpuParameters chip = round_parameters();
    chip.cmx.bank_bytes_per_cycle = 100;
    chip.cmx.conflict_cycles = 2;
    return chip;
}

}  // namespace

TEST_CASE("engines lose time to each other only while they work on one tile's CMX") {
    Bench bench(with_conflicts());
    std::vector<double> lost_ns(4);
    const auto work = [&](int task, int tile, double start_ns, double duration_ns, CmxUse use) {
        at_ns(start_ns, [=, &bench, &lost_ns] {
            lost_ns[task] = to_ns(bench.cmx.work(tile, from_ns(duration_ns), use));
        });
    };
    work(0, 0, 0, 1000, {.bytes = 25'000, .time_share = 1});    // keeps a quarter of the banks busy
    work(1, 0, 600, 800, {.bytes = 8'000, .time_share = 0.5});  // a tenth, and overlaps for 400 ns
    work(2, 1, 0, 1000, {.bytes = 25'000, .time_share = 1});
    work(3, 0, 2000, 1000, {.bytes = 25'000, .time_share = 1});
    run_simulation();
    CHECK(lost_ns == std::vector<double>{2 * 0.1 * 400, 2 * 0.5 * 0.25 * 400, 0, 0});
}

TEST_CASE("a DMA and a DPU slow each other in CMX") {
    Bench bench(with_conflicts());
    double dpu_lost_ns = 0, dma_done_ns = 0;
    at_ns(0,
          [&] { dpu_lost_ns = to_ns(bench.cmx.work(0, from_ns(1000), {.bytes = 25'000, .time_share = 1})); });
    at_ns(100, [&] { dma_done_ns = to_ns(bench.cmx.time_access(Access::write, now(), 0b01, 4000)); });
    run_simulation();
    CHECK(dpu_lost_ns == 2 * 40);
    CHECK(dma_done_ns == 100 + 4 * (1 + 2 * 0.25));
}

TEST_CASE("a range outside CMX is refused") {
    const Bench bench;
    CHECK_NOTHROW(bench.cmx.check({Memory::cmx, 0b10, 0xF'FFFF}, 1, "it"));
    CHECK_THROWS_WITH(bench.cmx.check({Memory::cmx, 0b10, 0xF'FFFF}, 2, "it"), Contains("1024 KiB"));
    CHECK_THROWS_WITH(bench.cmx.check({Memory::cmx, 0b100, 0}, 1, "it"), Contains("tile 2"));
}

}  // namespace vpu::test
