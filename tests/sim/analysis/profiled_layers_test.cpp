#include <catch2/catch.hpp>

#include "sim/analysis/test_schedule.h"

namespace vpu {
namespace {

TEST_CASE("names go to tasks in the blob's order, and unnamed DMAs follow their data") {
    TestSchedule schedule;
    schedule.add_chain(2);
    schedule.blob.names.dpu = {{.layer = "a", .type = "Convolution"}, {.layer = "b", .type = "MatMul"}};
    std::get<DpuWork>(schedule.run.timeline.tasks[4].work).invariant_origin = 1000;
    const Analysis analysis = schedule.analysis();

    CHECK(analysis.named);
    CHECK(names_of(analysis) == Names{"start-up", "input image", "b", "a", "output scores"});
    CHECK(layer_named(analysis, "b").type == "MatMul");
    CHECK(layer_named(analysis, "b").usage.counts.dma == 2);
}

TEST_CASE("a layer that only converts keeps its name") {
    TestSchedule schedule;
    schedule.kernel("convert", TestSchedule::cmx(0), TestSchedule::cmx(1), 256);
    schedule.blob.names.shave = {{.layer = "x", .type = "Parameter"}};
    const Layer layer = layer_named(schedule.analysis(), "x");
    CHECK(layer.type == "Parameter");
    CHECK(layer.kind == Purpose::conversion);
}

TEST_CASE("a user's name wins over a row of the report's own") {
    TestSchedule schedule;
    schedule.add_chain(1);
    schedule.blob.names.dpu = {{.layer = "start-up", .type = "Convolution"}};
    CHECK(names_of(schedule.analysis()) == Names{"start-up #2", "input image", "start-up", "output scores"});
}

TEST_CASE("names that do not fit the tasks are not used, and the report says so") {
    TestSchedule schedule;
    schedule.add_chain(2);
    schedule.blob.names.dpu.resize(GENERATE(1, 3), {.layer = "a"});
    const Analysis analysis = schedule.analysis();
    CHECK_FALSE(analysis.named);
    CHECK(analysis.notices.size() == 1);
}

}  // namespace
}  // namespace vpu
