#include <catch2/catch.hpp>

#include "sim/analysis/test_schedule.h"

namespace vpu {
namespace {

double lost_us(const TestSchedule& schedule, Loss loss) {
    const Analysis analysis = schedule.analysis();
    const auto found = std::ranges::find(analysis.findings, loss, &Finding::loss);
    return found == analysis.findings.end() ? 0 : to_us(found->time);
}

TEST_CASE("each stretch of the path goes to its own loss") {
    TestSchedule schedule;
    schedule.add_chain(3);
    CHECK(lost_us(schedule, Loss::weights) == 6);
    CHECK(lost_us(schedule, Loss::io_copies) == 2);
    CHECK(lost_us(schedule, Loss::management) == 1);
    CHECK(lost_us(schedule, Loss::idle_tiles) == 1.5);
    CHECK(lost_us(schedule, Loss::padded_channels) == 0);
}

TEST_CASE("loading weights is no wait while a DPU works") {
    TestSchedule schedule;
    schedule.add_chain(1);
    TaskEvent& convolution = schedule.run.timeline.tasks.at(4);
    convolution.busy += from_us(1);
    CHECK(lost_us(schedule, Loss::weights) == 1);
}

TEST_CASE("waiting behind other requests is not the host's overhead") {
    TestSchedule schedule;
    schedule.add_chain(1);
    schedule.run.timeline.inference.host = {
        {"OS", Level::end_to_end, 0, from_us(3)},
        {"waiting for free tiles", Level::firmware, from_us(3), from_us(90)}};
    CHECK(lost_us(schedule, Loss::host) == 3);
}

}  // namespace
}  // namespace vpu
