#include <catch2/catch.hpp>

#include "sim/analysis/hazards/rules.h"
#include "sim/input/parameters.h"

namespace vpu::checking {
namespace {

/// A schedule for one tile of a 4000, whose two SHAVEs share a FIFO. Each list has one task.
class ShaveSchedule {
public:
    ShaveSchedule() {
        blob_.platform = Platform::npu4000;
        blob_.tiles = 1;
        schedule_.inference.management = Management::partial;
    }

    /// A kernel that writes so many elements at the start of the workspace.
    void add_kernel(std::uint64_t fingerprint, std::int32_t elements, TaskBarriers barriers = {},
                    std::optional<TaskIndex> fetch = {}) {
        const ShaveTensor output{.at = {Memory::cmx, 1, cmx_workspace_offset(Platform::npu4000)},
                                 .type = DataType::f16,
                                 .rank = 1,
                                 .sizes = {elements},
                                 .strides_bits = {16},
                                 .order = 1};
        auto call = std::make_shared<ShaveCall>();
        call->fingerprint = fingerprint;
        call->arguments.tensors = {output};
        ScheduledTask& task = add(EngineKind::shave);
        task.event.work = ShaveWork{ShaveInvocation{.barriers = barriers}, call};
        task.own.fetch = fetch;
    }

    void add_dma(TaskBarriers barriers) {
        add(EngineKind::dma).event.work = DmaWork{DmaDescriptor{.barriers = barriers}};
    }

    void add_barrier(int consumers) {
        schedule_.inference.barriers.push_back({.producers = 1, .consumers = consumers});
    }

    [[nodiscard]] std::size_t count(HazardKind kind) const {
        const NpuParameters parameters = load_parameters(Platform::npu4000, {});
        const Plan plan(blob_, schedule_, parameters);
        const Walk walk = walk_through(plan);
        REQUIRE(walk.unfinished == 0);
        Hazards hazards;
        if (kind == HazardKind::memory_race) {
            check_memory(plan, walk, hazards);
        } else {
            check_management(plan, walk, hazards);
        }
        return hazards.counts().contains(kind) ? hazards.counts().at(kind) : 0;
    }

private:
    ScheduledTask& add(EngineKind kind) {
        const auto index = static_cast<TaskIndex>(schedule_.tasks.size());
        schedule_.inference.work_items.push_back({kind});
        ++schedule_.inference.bootstrap_items;
        schedule_.lists.push_back({index, index + 1, index});
        ScheduledTask& task = schedule_.tasks.emplace_back();
        task.event.engine = make_engine(kind, 0);
        task.event.origin = index + 1;
        return task;
    }

    Blob blob_;
    Schedule schedule_;
};

TEST_CASE("Unordered kernels race unless they only warm their code or are halves of one call") {
    const auto races = [](std::int32_t elements, std::uint64_t other_kernel, std::int32_t other_elements) {
        ShaveSchedule schedule;
        schedule.add_kernel(1, elements);
        schedule.add_kernel(other_kernel, other_elements);
        return schedule.count(HazardKind::memory_race);
    };
    CHECK(races(1, 2, 1) == 0);
    CHECK(races(64, 1, 64) == 0);
    CHECK(races(1, 2, 64) == 1);
    CHECK(races(64, 2, 64) == 1);
    CHECK(races(64, 1, 32) == 1);
}

TEST_CASE("A list may be enqueued before its fetch if both SHAVEs are held up until then") {
    const int held_up = GENERATE(1, 2);
    const BarrierMask fetched{1};
    ShaveSchedule schedule;
    schedule.add_barrier(held_up);
    schedule.add_dma({.post = fetched});
    for (int shave = 0; shave < 2; ++shave)
        schedule.add_kernel(1, 1, {.wait = shave < held_up ? fetched : BarrierMask()});
    schedule.add_kernel(1, 1, {}, 0);
    CHECK(schedule.count(HazardKind::descriptor_unfetched) == (held_up == 2 ? 0 : 1));
}

}  // namespace
}  // namespace vpu::checking
