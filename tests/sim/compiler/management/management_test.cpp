#include <catch2/catch.hpp>

#include "sim/compiler/management/management_level.h"
#include "support/programs.h"

namespace vpu::test {
namespace {

using namespace compiler;

ManagedProgram managed_fully(Program program, const PassChoice& passes = {}) {
    NpuParameters chip;
    chip.barrier.per_tile = 64;
    return manage(std::move(program), chip, Management::full, passes);
}

ListEntry entry_of(const ManagedProgram& managed, int task) {
    for (const WorkList& list : managed.lists) {
        for (const ListEntry& entry : list.entries) {
            const auto* run = std::get_if<RunTask>(&entry.action);
            if (run != nullptr && run->task == task) return entry;
        }
    }
    throw std::out_of_range("the task is in no list");
}

}  // namespace

TEST_CASE("a DPU needs a barrier only to read its own results") {
    const ManagedProgram managed =
        managed_fully(program_of(1, {add_task(0, 0, 0, 1), add_task(0, 2, 2, 0), add_task(0, 1, 1, 3)}));
    CHECK(entry_of(managed, 1).waits.empty());
    CHECK(entry_of(managed, 2).waits.size() == 1);
    CHECK(entry_of(managed, 2).waits == entry_of(managed, 0).posts);
}

TEST_CASE("a dependency that another implies gets no signal") {
    const ManagedProgram managed = managed_fully(
        program_of(1, {kernel_task(0, 0, 0, 1), kernel_task(0, 1, 1, 2), add_task(0, 1, 2, 3)}));
    CHECK(managed.barriers.at(entry_of(managed, 2).waits.at(0)).producers == 1);
}

TEST_CASE("the tasks of a stage share a barrier unless that is turned off") {
    Program program = program_of(
        2, {add_task(0, 0, 0, 1), add_task(1, 0, 0, 1), add_task(0, 1, 1, 2), add_task(1, 1, 1, 2)});
    program.tasks[3].stage = program.tasks[2].stage;
    const ManagedProgram shared = managed_fully(program);
    CHECK(entry_of(shared, 2).waits == entry_of(shared, 3).waits);
    const ManagedProgram apart = managed_fully(program, {.disabled = {"share-barriers"}});
    CHECK(entry_of(apart, 2).waits != entry_of(apart, 3).waits);
}

TEST_CASE("the tasks of a stage do not wait for one another, whatever their ranges") {
    Program program = program_of(1, {kernel_task(0, 0, 0, 1), kernel_task(0, 1, 0, 1)});
    program.tasks[1].stage = program.tasks[0].stage;
    CHECK(entry_of(managed_fully(program), 1).waits.empty());
    CHECK(entry_of(managed_fully(program, {.disabled = {"share-barriers"}}), 1).waits.empty());
}

TEST_CASE("a long queue takes turns between the two descriptor buffers") {
    const ManagedProgram managed = managed_fully(program_of(1, std::vector(70, add_task(0, 0, 0, 1))));
    std::vector<std::pair<int, std::size_t>> buffers;
    for (const WorkList& list : managed.lists) {
        if (list.queue.kind == EngineKind::dpu) buffers.emplace_back(list.buffer, list.entries.size());
    }
    CHECK(buffers == decltype(buffers){{0, 32}, {1, 32}, {0, 6}});
    CHECK_THAT(dump(managed), Catch::Contains("list 1 on DPU 0, in buffer 1") && Catch::Contains("; final"));
}

TEST_CASE("the 3720's management is refused") {
    CHECK_THROWS_WITH(manage({}, {}, Management::runtime, {}), Catch::Contains("only partial and full"));
}

}  // namespace vpu::test
