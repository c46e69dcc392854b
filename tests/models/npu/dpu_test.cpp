#include "support/bench.h"

namespace vpu::test {

namespace {

/// Fetches a convolution of one variant, and enqueues it at 10 ns.
void start_convolution(TileBench& bench, FieldValues invariant = {}, FieldValues variant = {}) {
    bench.fetch(invariant_slot, invariant_record(bench.platform, invariant));
    bench.fetch(0x2000, variant_record(bench.platform, variant));
    bench.enqueue_at(10, make_engine(EngineKind::dpu), 0x2000);
}

}  // namespace

TEST_CASE("the DPU starts the next variant of a list while the last one drains") {
    TileBench bench;
    start_convolution(
        bench, {}, {{variant_4000.next_sram_job_valid, 1}, {variant_4000.next_sram_job_addr, 0x3000 >> 5}});
    bench.fetch(0x3000, variant_record(bench.platform));
    run_simulation();

    const Picoseconds whole = from_ns(bench.variant_cost().cycles);
    const Picoseconds drain = from_ns(bench.variant_cost().drain_cycles);
    REQUIRE(drain > 0);
    const Picoseconds first_end = from_ns(10) + whole;
    CHECK(bench.log.spans(EngineKind::dpu) ==
          Spans{{10, to_ns(first_end)}, {to_ns(first_end - drain), to_ns(first_end - drain + whole)}});
    CHECK(std::get<DpuWork>(bench.log.tasks.at(0).work).effort->macs == 16 * 16 * 64 * 64);
}

TEST_CASE("the DPU wakes some time after its barrier opens") {
    NpuParameters chip = round_parameters();
    chip.dispatch.wake_ns = 40;
    TileBench bench(chip);
    bench.program(0, {1, 1});
    bench.task_at(0, 100, 0, 0b1);
    start_convolution(bench, {}, {{variant_4000.barriers.wait, 0b1}});
    run_simulation();
    CHECK(bench.log.spans(EngineKind::dpu).at(0).at(0) == 100 + 5 + 40);
}

TEST_CASE("the DPU faults on a descriptor that is fetched late") {
    TileBench bench;
    bench.fetch(0x2000, variant_record(bench.platform));
    bench.enqueue_at(10, make_engine(EngineKind::dpu), 0x2000);
    at_ns(11, [&] { bench.fetch(invariant_slot, invariant_record(bench.platform)); });
    CHECK_THROWS_WITH(run_simulation(), Contains("0x1000 of tile 0 is read before it has been fetched"));
}

TEST_CASE("the DPU faults on a variant that is overwritten early") {
    TileBench bench;
    start_convolution(bench);
    at_ns(20, [&] { bench.fetch(0x2000, variant_record(bench.platform)); });
    CHECK_THROWS_WITH(run_simulation(), Contains("0x2000 of tile 0, is overwritten while its task runs"));
}

TEST_CASE("the DPU faults on an invariant whose last byte is overwritten early") {
    TileBench bench;
    start_convolution(bench);
    at_ns(20, [&] { bench.fetch(invariant_slot + dpu_invariant_bytes(bench.platform) - 1, Record(1)); });
    CHECK_THROWS_WITH(run_simulation(), Contains("0x1000 of tile 0, is overwritten while its task runs"));
}

TEST_CASE("the DPU runs what a slot holds now and not what it held before") {
    TileBench bench;
    const Address origin = bench.fetch(0x2000, variant_record(bench.platform));
    const auto run_at = [&](double time_ns, const Record& invariant, const Record& variant) {
        at_ns(time_ns, [=, &bench] {
            bench.journal.begin_inference(0);
            bench.cmx.store({Memory::cmx, 1, invariant_slot}, invariant, origin + 0x1000);
            bench.cmx.store({Memory::cmx, 1, 0x2000}, variant, origin);
        });
        bench.enqueue_at(time_ns + 1, make_engine(EngineKind::dpu), 0x2000);
    };
    const Record invariant = invariant_record(bench.platform), variant = variant_record(bench.platform);
    run_at(0, invariant, variant);
    run_at(1e5, with(invariant, {{invariant_4000.kernel_x, 3}}), variant);
    run_at(2e5, invariant, with(variant, {{variant_4000.te_end.x, 7}}));
    run_at(3e5, invariant, variant);
    run_simulation();

    std::vector<std::int64_t> macs;
    for (const TaskEvent& task : bench.log.tasks) macs.push_back(std::get<DpuWork>(task.work).effort->macs);
    constexpr std::int64_t plain = 16 * 16 * 64 * 64;
    CHECK(macs == std::vector{plain, 3 * plain, plain / 2, plain});
}

TEST_CASE("the DPU flags a density that it had to assume") {
    TileBench bench;
    start_convolution(bench, {{invariant_4000.wt_dense, 0}});
    run_simulation();

    const auto& work = std::get<DpuWork>(bench.log.tasks.at(0).work);
    CHECK(work.effort->density_assumed);
    CHECK(work.effort->weight_density == 0.75);
}

}  // namespace vpu::test
