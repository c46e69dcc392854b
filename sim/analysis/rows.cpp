#include "sim/analysis/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/apply_permutation.hpp>
#include <map>
#include <memory_resource>
#include <numeric>
#include <unordered_set>

namespace vpu {
namespace {

constexpr Ownership::Index nobody = Ownership::nobody;

/// `subject` is an owner, the index of an input or output, or `nobody`.
struct RowKey {
    Purpose kind = Purpose::compute;
    Ownership::Index subject = nobody;
};

Purpose overhead_of(const TaskEvent& task) {
    if (const auto* step = std::get_if<FirmwareWork>(&task.work))
        return step->step == FirmwareStep::start_up ? Purpose::start_up : Purpose::management;
    const DmaWork* dma = scheduled_dma(task);
    return dma != nullptr && dma->role == DmaRole::timer ? Purpose::profiling : Purpose::management;
}

/// A spill belongs to the layer whose result is parked; any other DMA to the layer that reads its data.
/// Where no descriptor shows the reader, as for a lookup table, it is the layer that waits for the DMA, or
/// else that of the next DMA in the queue.
std::vector<Ownership::Index> owners_with_dmas(const DataFlow& flow, const Ownership& ownership) {
    std::vector<Ownership::Index> owners = ownership.of_step;
    std::vector<Ownership::Index> next_waiter(BarrierMask::capacity, nobody);
    std::map<Engine, Ownership::Index> next_in_queue;
    for (std::size_t index = owners.size(); index-- > 0;) {
        const Step& step = flow.steps[index];
        Ownership::Index& owner = owners[index];
        if (step.computes()) {
            for (const int barrier : step.task->barriers().wait) next_waiter[barrier] = owner;
            continue;
        }
        const bool by_source =
            step.reader == no_step || (step.purpose == Purpose::spill && step.source != no_step);
        const StepIndex served = by_source ? step.source : step.reader;
        if (owner == nobody && served != no_step) owner = ownership.of_step[served];
        if (step.purpose == Purpose::profiling) continue;

        const BarrierMask& posts = step.task->barriers().post;
        if (owner == nobody && !posts.empty()) owner = next_waiter[*posts];
        Ownership::Index& next = next_in_queue.try_emplace(step.task->engine, nobody).first->second;
        if (owner == nobody) owner = next;
        next = owner;
    }
    return owners;
}

/// What each owner's own row holds. A layer that only converts or copies keeps its name on that work.
std::vector<Purpose> own_kinds(const DataFlow& flow, const Ownership& ownership) {
    std::vector<std::pair<bool, Purpose>> best(ownership.owners.size(), {true, Purpose::profiling});
    for (std::size_t index = 0; index < flow.steps.size(); ++index) {
        const Step& step = flow.steps[index];
        const Purpose kind = step.purpose <= Purpose::copy ? Purpose::compute : step.purpose;
        if (const Ownership::Index owner = ownership.of_step[index]; owner != nobody)
            best[owner] = std::min(best[owner], {!step.computes(), kind});
    }
    std::vector<Purpose> kinds(best.size());
    std::ranges::transform(best, kinds.begin(), &std::pair<bool, Purpose>::second);
    return kinds;
}

class RowBuilder {
public:
    RowBuilder(const Blob& blob, const DataFlow& flow, const Ownership& ownership)
        : blob_(blob),
          flow_(flow),
          ownership_(ownership),
          owners_(owners_with_dmas(flow, ownership)),
          own_kinds_(own_kinds(flow, ownership)) {
        layers_.reserve(2 * ownership.owners.size());
    }

    TaskLabel add(const TaskEvent& task, StepIndex index) {
        const Step* step = index == no_step ? nullptr : &flow_.steps[index];
        const Purpose purpose = step != nullptr ? step->purpose : overhead_of(task);
        const RowKey key = step != nullptr ? key_of(index) : RowKey{purpose};
        LayerIndex& row = row_of(key);
        if (row == no_row) {
            row = static_cast<LayerIndex>(layers_.size());
            layers_.push_back({.start = task.start});
            first_work_.push_back(std::numeric_limits<TaskId>::max());
        }

        Layer& layer = layers_[row];
        if (purpose != Purpose::weights) first_work_[row] = std::min(first_work_[row], task.id);
        layer.end = std::max(layer.end, task.end);
        add_task(layer.usage, task);
        if (step != nullptr && step->task == &task && step->dpu() != nullptr) {
            ++layer.usage.counts.dpu_invariants;
            layer.dpu_tasks.push_back({task.engine.unit, step->ordinal});
        }
        return {row, purpose};
    }

    /// Orders the rows by their first work other than a prefetch, and renumbers the labels to match.
    std::vector<Layer> finish(std::vector<TaskLabel>& labels) {
        owners_ = std::vector<Ownership::Index>();  // the names are the peak of a large run's memory
        name_rows();
        std::vector<LayerIndex> order(layers_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](LayerIndex row) { return first_work_[row]; });
        std::vector<LayerIndex> place(order.size());
        for (LayerIndex i = 0; i < order.size(); ++i) place[order[i]] = i;

        for (Layer& layer : layers_) {
            if (layer.serves) layer.serves = place[*layer.serves];
            std::ranges::sort(layer.dpu_tasks);
        }
        for (TaskLabel& label : labels) label.layer = place[label.layer];
        boost::algorithm::apply_permutation(layers_, order);
        return std::move(layers_);
    }

private:
    static constexpr LayerIndex no_row = std::numeric_limits<LayerIndex>::max();

    LayerIndex& row_of(RowKey key) {
        std::vector<LayerIndex>& rows = rows_.at(static_cast<std::size_t>(key.kind));
        const Ownership::Index place = key.subject + 1;
        if (place >= rows.size()) rows.resize(place + 1, no_row);
        return rows[place];
    }

    /// An owner's own row has the kind `compute` in its key, whatever it holds.
    [[nodiscard]] RowKey key_of(StepIndex index) const {
        const Step& step = flow_.steps[index];
        const Ownership::Index owner = owners_[index];
        if (step.purpose >= Purpose::management) return {step.purpose};
        if (owner != nobody && own_kinds_[owner] == step.purpose) return {Purpose::compute, owner};
        if (step.purpose == Purpose::input)
            return {step.purpose, static_cast<Ownership::Index>(step.from_input)};
        if (step.purpose == Purpose::output)
            return {step.purpose, static_cast<Ownership::Index>(step.to_output)};
        return {step.purpose <= Purpose::copy ? Purpose::compute : step.purpose, owner};
    }

    /// The model's own layers choose first, so that only rows of our making can need a number.
    void name_rows() {
        std::pmr::monotonic_buffer_resource nodes;
        std::pmr::unordered_set<std::string_view> taken(layers_.size(), &nodes);
        const auto name_row = [&](RowKey key) {
            if (row_of(key) == no_row) return;
            Layer& layer = layers_[row_of(key)];
            layer.kind = key.kind;
            layer.type = name(key.kind);
            const std::string wanted = layer.name = describe_row(key, layer);
            for (int repeat = 2; !taken.insert(layer.name).second; ++repeat)
                layer.name = fmt::format("{} #{}", wanted, repeat);
        };
        for (std::size_t kind = 0; kind < rows_.size(); ++kind) {
            for (Ownership::Index subject = 0; subject + 1 < rows_.at(kind).size(); ++subject)
                name_row({static_cast<Purpose>(kind), subject});
            name_row({static_cast<Purpose>(kind), nobody});
        }
    }

    /// Gives the row's name, and sets what else follows from its subject.
    std::string describe_row(RowKey key, Layer& layer) {
        const std::string_view what = name(key.kind);
        if (key.kind == Purpose::input || key.kind == Purpose::output) {
            const std::string& tensor =
                (key.kind == Purpose::input ? blob_.inputs : blob_.outputs)[key.subject].name;
            return tensor == what ? tensor : fmt::format("{} {}", what, tensor);
        }
        if (key.subject == nobody) return std::string(key.kind == Purpose::compute ? "other copies" : what);

        const Ownership::Owner& owner = ownership_.owners[key.subject];
        if (key.kind == Purpose::compute) {
            layer.kind = own_kinds_[key.subject];
            layer.type = owner.type;
            return owner.name;
        }
        if (const LayerIndex own = row_of({Purpose::compute, key.subject}); own != no_row) layer.serves = own;
        return fmt::format("{} ({})", owner.name, what);
    }

    const Blob& blob_;
    const DataFlow& flow_;
    const Ownership& ownership_;
    std::vector<Ownership::Index> owners_;  ///< of each step
    std::vector<Purpose> own_kinds_;        ///< of each owner
    std::vector<Layer> layers_;
    std::vector<TaskId> first_work_;  ///< of each layer
    /// By kind, and then by subject after `nobody`.
    std::array<std::vector<LayerIndex>, static_cast<std::size_t>(Purpose::profiling) + 1> rows_;
};

}  // namespace

Analysis find_rows(const Blob& blob, const Timeline& timeline, DataFlow& flow, bool stalled) {
    Analysis analysis;
    std::optional<Ownership> ownership;
    if (!blob.names.empty() || blob.profiling_output) {
        ownership = profiled_layers(blob, timeline, flow, stalled);
        if (!ownership)
            analysis.notices.emplace_back(
                "The blob's name tables do not match its tasks, so its names are not used.");
    }
    analysis.named = ownership.has_value();
    if (!ownership) ownership = recovered_layers(blob, flow);
    flow.reads = std::vector<Read>();  // the rows are the peak of a large run's memory

    RowBuilder rows(blob, flow, *ownership);
    analysis.labels.reserve(timeline.tasks.size());
    for (std::size_t task = 0; task < timeline.tasks.size(); ++task)
        analysis.labels.push_back(rows.add(timeline.tasks[task], flow.step_of[task]));
    ownership->of_step = std::vector<Ownership::Index>();
    analysis.layers = rows.finish(analysis.labels);
    return analysis;
}

}  // namespace vpu
