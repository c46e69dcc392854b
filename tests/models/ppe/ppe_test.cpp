#include "models/ppe/ppe.h"
#include "support/bench.h"

namespace vpu::test {

TEST_CASE("the PPE ends variants in order and posts their barriers then") {
    Bench bench;
    Ppe ppe("ppe", bench.fabric);
    const Address origin = bench.fetch(invariant_slot, invariant_record(bench.platform));
    const Address slot = cmx_address(bench.platform, 0, invariant_slot);
    bench.program(0, {3, 1});
    bench.task_at(0, 1, 0b1, 0);
    at_ns(0, [&] {
        for (const double end_ns : {200, 100, 300}) {
            TaskEvent task{.engine = make_engine(EngineKind::dpu),
                           .origin = origin,
                           .work = DpuWork{.variant = DpuVariant{.barriers = {.post = {0b1}}},
                                           .invariant_origin = origin}};
            bench.journal.start(task);
            ppe.accept({task, slot, slot, dpu_variant_bytes(Platform::npu4000), from_ns(end_ns)});
        }
    });
    run_simulation();

    CHECK(bench.log.spans(EngineKind::dpu) == Spans{{0, 200}, {0, 200}, {0, 300}});
    CHECK(bench.log.spans(EngineKind::firmware) == Spans{{305, 306}});
}

}  // namespace vpu::test
