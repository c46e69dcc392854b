#include "models/block/journal.h"

#include <catch2/catch.hpp>

#include "models/support/limits.h"

namespace vpu {
namespace {

struct DeafSink : Sink {
    void record(const TaskEvent& /*event*/) override {}
    void record(const BarrierEvent& /*event*/) override {}
    void record(const FifoEvent& /*event*/) override {}
    void record(const InferenceEvent& /*event*/) override {}
};

}  // namespace

TEST_CASE("large transfers share one allowance, which each inference gets anew") {
    DeafSink sink;
    Jitter jitter;
    const Governor governor;
    Journal journal(sink, jitter, governor);
    for (const std::uint32_t inference : {0, 1}) {
        journal.begin_inference(inference);
        for (int i = 0; i < 8; ++i) journal.admit_transfer(limits::dma_accesses / 8);
        for (int i = 0; i < 100'000; ++i) journal.admit_transfer(limits::dma_accesses_per_transfer);
        CHECK_THROWS_WITH(journal.admit_transfer(limits::dma_accesses / 8),
                          Catch::Contains("past the limit"));
    }
}

TEST_CASE("an inference has a limit on tasks") {
    DeafSink sink;
    Jitter jitter;
    const Governor governor;
    Journal journal(sink, jitter, governor);
    TaskEvent task;
    while (task.id < limits::tasks) journal.start(task);
    CHECK_THROWS_WITH(journal.start(task), Catch::Contains("limit of 8000000 tasks"));
}

}  // namespace vpu
