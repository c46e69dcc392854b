#include "support/bench.h"

namespace vpu::test {

TEST_CASE("a full work FIFO holds its writer back until the reader makes room") {
    Bench bench;
    WorkFifo fifo("fifo", {}, 2, bench.journal);
    std::vector<double> pushed_ns;
    Spans popped;
    at_ns(0, [&] {
        for (Address pointer = 1; pointer <= 4; ++pointer) {
            fifo.push(pointer, bench.firmware);
            pushed_ns.push_back(to_ns(now()));
        }
    });
    at_ns(100, [&] {
        for (TaskId reader = 1; reader <= 4; ++reader) {
            const WorkFifo::Entry entry = fifo.pop({now(), reader});
            popped.push_back({static_cast<double>(entry.pointer), to_ns(entry.enqueued.time)});
            sleep_for(from_ns(100));
        }
    });
    run_simulation();

    CHECK(pushed_ns == std::vector<double>{0, 0, 100, 200});
    CHECK(popped == Spans{{1, 0}, {2, 0}, {3, 100}, {4, 200}});
    CHECK(bench.log.fifo_levels == std::vector{1, 2, 1, 2, 1, 2, 1, 0});
    CHECK(fifo.room_made().by == 3);
}

TEST_CASE("an empty work FIFO holds its reader back") {
    Bench bench;
    at_ns(0, [&] {
        bench.fifos.at(EngineKind::dpu, 1).pop({});
        bench.task_at(0, 1, 0, 0);
    });
    bench.enqueue_at(70, make_engine(EngineKind::dpu, 1), 0x2000);
    run_simulation();
    CHECK(bench.log.spans(EngineKind::firmware) == Spans{{70, 71}});
}

TEST_CASE("a work FIFO of a missing tile is refused") {
    Bench bench;
    CHECK_THROWS_WITH(bench.fifos.at(EngineKind::dpu, 2), Contains("DPU 2"));
}

}  // namespace vpu::test
