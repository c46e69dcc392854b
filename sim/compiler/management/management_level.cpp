#include "sim/compiler/management/management_level.h"

#include <algorithm>

#include "models/support/error.h"
#include "sim/compiler/management/phases.h"

namespace vpu::compiler {
namespace {

constexpr Pass share_barriers{"share-barriers",
                              "the tasks of a stage wait for one barrier, not for one each"};
constexpr Pass overlap_phases{"overlap-phases",
                              "fetch and enqueue the next tasks while others run, and use every DMA queue"};

/// Each piece has its own copy of the invariant.
void split_tasks_that_exceed_a_buffer(std::vector<Task>& tasks) {
    std::vector<Task> pieces;
    pieces.reserve(tasks.size());
    for (Task& task : tasks) {
        if (auto* dpu = std::get_if<DpuTask>(&task.work)) {
            std::vector<DpuVariant>& variants = dpu->variants;
            if (variants.empty()) refuse("a DPU task of layer '{}' has no variant", task.layer);
            while (slots_of(variants) > DescriptorBuffer::variants) {
                int count = std::min<int>(DescriptorBuffer::variants, std::ssize(variants));
                while (slots_of(std::span(variants).first(count)) > DescriptorBuffer::variants) --count;
                std::get<DpuTask>(pieces.emplace_back(task).work).variants.resize(count);
                variants.erase(variants.begin(), variants.begin() + count);
            }
        }
        pieces.push_back(std::move(task));
    }
    tasks = std::move(pieces);
}

std::uint64_t cmx_end_of(const Program& program) {
    std::uint64_t end = cmx_workspace_offset(encoded_platform);
    for (const Task& task : program.tasks) {
        for (const std::vector<Range>* ranges : {&task.reads, &task.writes}) {
            for (const Range& range : *ranges) {
                if (range.place.space == Place::Space::cmx)
                    end = std::max(end, range.place.offset + range.bytes);
            }
        }
    }
    return end;
}

}  // namespace

ManagedProgram manage(Program program, const NpuParameters& chip, Management style,
                      const PassChoice& passes) {
    if (style == Management::runtime) refuse("the compiler has only partial and full workload management");
    PhaseRules rules{
        .style = style,
        .physical_barriers = std::min(program.tiles * chip.barrier.per_tile, BarrierMask::capacity),
        .shares_barriers = passes.runs(share_barriers)};
    if (rules.physical_barriers < 1) refuse("the chip has no barrier, and the end of an inference needs one");
    // Overlap is worth its own barriers only if some are left for the tasks.
    constexpr int least_for_tasks = 3;
    if (!passes.runs(overlap_phases) || rules.physical_barriers < rules.kept_barriers() + least_for_tasks)
        rules.lag = 1;

    split_tasks_that_exceed_a_buffer(program.tasks);
    ManagedProgram managed = link_phases(cut_into_phases(program, rules), rules);
    managed.platform = static_cast<Platform>(chip.platform);
    managed.cmx_end = cmx_end_of(program);
    managed.program = std::move(program);
    return managed;
}

std::span<const Pass> management_passes() {
    static constexpr std::array passes{share_barriers, overlap_phases};
    return passes;
}

}  // namespace vpu::compiler
