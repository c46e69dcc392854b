#include "support/bench.h"

namespace vpu::test {

TEST_CASE("SHAVE-NN loads one variant ahead of the one that runs") {
    NpuParameters chip = round_parameters(Platform::npu3720);
    chip.dispatch.variant_ns = 20;
    TileBench bench(chip);
    bench.fetch(invariant_slot, invariant_record(bench.platform));
    for (int variant = 0; variant < 3; ++variant) {
        const std::uint32_t slot = 0x2000 + 64 * variant;
        bench.fetch(slot, variant_record(bench.platform));
        bench.enqueue_at(variant, make_engine(EngineKind::dpu), cmx_address(bench.platform, 0, slot));
    }
    run_simulation();

    const DpuCost cost = bench.variant_cost();
    const Picoseconds second_start = from_ns(20) + from_ns(cost.cycles) - from_ns(cost.drain_cycles);
    CHECK(bench.log.spans(EngineKind::firmware) ==
          Spans{{0, 20}, {20, 40}, {to_ns(second_start), to_ns(second_start + from_ns(20))}});
    CHECK(bench.log.spans(EngineKind::dpu).at(1).at(0) == to_ns(second_start));
    CHECK(bench.journal.is_idle());
}

}  // namespace vpu::test
