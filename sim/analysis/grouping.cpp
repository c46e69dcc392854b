#include "sim/analysis/grouping.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <numeric>

#include "sim/analysis/data_flow.h"

namespace vpu {
namespace {

/// What a step does, leaving out all that tiling can change.
using Signature = std::array<std::uint64_t, 9>;

Signature signature_of(const Step& step) {
    const auto word = [](auto value) { return static_cast<std::uint64_t>(value); };
    if (const ShaveWork* shave = step.shave()) {
        const ShaveCall& call = *shave->call;
        const std::vector<ShaveTensor>& tensors = call.arguments.tensors;
        const std::uint64_t kernel =
            call.kernel.empty() ? call.fingerprint : std::hash<std::string_view>()(kernel_operation(call));
        return {0, kernel, tensors.empty() ? 0 : word(tensors.back().type), word(step.purpose)};
    }
    const DpuInvariant& dpu = *step.dpu()->invariant;
    return {1 + word(dpu.operation),
            word(dpu.operation == DpuOperation::convolution ? dpu.weighted_channels : 0),
            word(dpu.window.kernel_x),
            word(dpu.window.kernel_y),
            word(dpu.window.stride_x),
            word(dpu.window.stride_y),
            word(dpu.input_type),
            word(dpu.output_type),
            word(step.purpose)};
}

/// An operand of a group, which one of its steps stands for, or the output with that number.
using Use = std::pair<StepIndex, int>;

/// A few are enough to tell steps apart.
constexpr std::size_t max_uses = 8;

class Grouper {
public:
    explicit Grouper(const DataFlow& flow)
        : flow_(flow), sets_(flow.steps.size()), uses_(flow.steps.size()) {}

    /// Works from the outputs back, so that a step's readers are grouped before it is.
    Grouping run() {
        std::vector<StepIndex> order(flow_.steps.size());
        std::iota(order.rbegin(), order.rend(), 0);
        // Apart from the steps, so that sorting stays in the cache.
        std::vector<int> levels(flow_.steps.size());
        std::ranges::transform(flow_.steps, levels.begin(),
                               [](const Step& step) { return 2 * step.depth + (step.computes() ? 0 : 1); });
        const auto level = [&](StepIndex i) { return levels[i]; };
        std::ranges::stable_sort(order, std::greater(), level);

        for (auto begin = order.begin(); begin != order.end();) {
            const auto end =
                std::find_if(begin, order.end(), [&](StepIndex i) { return level(i) != level(*begin); });
            if (flow_.steps[*begin].computes()) {
                std::sort(begin, end, [&](StepIndex a, StepIndex b) {
                    return flow_.steps[a].rank() > flow_.steps[b].rank();
                });
                join({begin, end});
            }
            std::for_each(begin, end, [&](StepIndex i) { tell_writers(i); });
            begin = end;
        }
        std::ranges::reverse(order);
        return number_groups(order);
    }

private:
    /// `steps` have one depth.
    void join(std::span<const StepIndex> steps) {
        struct Alike {
            std::map<Use, StepIndex> by_use;
            std::vector<StepIndex> by_turn;  ///< a step that is the nth of these on its tile
            std::array<std::size_t, max_tiles> turns{};
            std::vector<StepIndex> unused;
        };
        std::map<Signature, Alike> kinds;
        for (auto index = steps.rbegin(); index != steps.rend(); ++index) {
            const Step& step = flow_.steps[*index];
            Alike& alike = kinds[signature_of(step)];
            if (step.dpu() != nullptr) {
                const std::size_t turn = alike.turns.at(step.task->engine.unit)++;
                if (turn == alike.by_turn.size()) alike.by_turn.push_back(*index);
                sets_.union_set(alike.by_turn[turn], *index);
            }
            if (uses_[*index].empty()) alike.unused.push_back(*index);
            for (const Use& use : uses_[*index])
                sets_.union_set(alike.by_use.try_emplace(use, *index).first->second, *index);
        }
        for (const auto& [signature, alike] : kinds) {
            for (const StepIndex spare : alike.unused)
                sets_.union_set(alike.by_use.empty() ? alike.unused.front() : alike.by_use.begin()->second,
                                spare);
        }
    }

    void tell_writers(StepIndex index) {
        const Step& step = flow_.steps[index];
        if (step.purpose == Purpose::management) return;
        if (step.to_output >= 0) add_use(index, {no_step, step.to_output});
        for (const Read& read : flow_.reads_of(step)) {
            if (step.computes()) {
                add_use(read.writer, {sets_.find_set(index), read.operand});
            } else {
                for (const Use& use : uses_[index]) add_use(read.writer, use);
            }
        }
    }

    void add_use(StepIndex index, Use use) {
        auto& uses = uses_[index];
        if (uses.size() < max_uses && std::ranges::find(uses, use) == uses.end()) uses.push_back(use);
    }

    Grouping number_groups(std::span<const StepIndex> ranked) {
        Grouping grouping{.of_step = std::vector<GroupIndex>(flow_.steps.size(), no_group)};
        for (const StepIndex index : ranked) {
            if (!flow_.steps[index].computes()) continue;
            GroupIndex& group = grouping.of_step[sets_.find_set(index)];
            if (group == no_group) {
                group = static_cast<GroupIndex>(grouping.groups.size());
                grouping.groups.emplace_back();
            }
            grouping.of_step[index] = group;
            grouping.groups[group].push_back(index);
        }
        for (const std::vector<StepIndex>& group : grouping.groups)
            grouping.sole_reader.push_back(sole_reader(group, grouping));
        return grouping;
    }

    [[nodiscard]] GroupIndex sole_reader(std::span<const StepIndex> steps, const Grouping& grouping) const {
        GroupIndex reader = no_group;
        for (const StepIndex index : steps) {
            for (const auto& [step, operand] : uses_[index]) {
                if (step == no_step || (reader != no_group && reader != grouping.of_step[step]))
                    return no_group;
                reader = grouping.of_step[step];
            }
        }
        return reader;
    }

    const DataFlow& flow_;
    boost::disjoint_sets_with_storage<> sets_;
    std::vector<boost::container::small_vector<Use, 2>> uses_;
};

}  // namespace

Grouping group_steps(const DataFlow& flow) { return Grouper(flow).run(); }

}  // namespace vpu
