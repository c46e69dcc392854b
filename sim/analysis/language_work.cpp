#include "sim/analysis/language_work.h"

#include "sim/analysis/data_flow.h"
#include "sim/input/language/port_roles.h"

namespace vpu {
namespace {

/// What a step's result is made from.
struct Sources {
    bool weights = false, kv_cache = false, activations = false;

    void operator|=(Sources other) {
        *this = {weights || other.weights, kv_cache || other.kv_cache, activations || other.activations};
    }
    [[nodiscard]] bool are_only_weights() const { return weights && !kv_cache && !activations; }
};

std::optional<PortRole> role_at(const std::vector<BlobTensor>& ports, const Location& at) {
    const int port = tensor_at(ports, at);
    return port >= 0 ? std::optional(port_role(ports[port])) : std::nullopt;
}

class WorkLabeller {
public:
    WorkLabeller(const Blob& blob, const DataFlow& flow) : blob_(blob), flow_(flow) {
        for (const Step& step : flow.steps) look_back(step);
        for (auto index = static_cast<StepIndex>(notes_.size()); index-- > 0;) look_ahead(index);
    }

    [[nodiscard]] Work work_of(StepIndex index) const {
        if (index == no_step) return Work::other;
        const Note& note = notes_[index];
        if (note.feeds_logits) return Work::head;
        if (note.work != Work::other) return note.work;
        if (note.follows == Work::attention && note.precedes == Work::attention) return Work::attention;
        const Step& step = flow_.steps[index];
        return step.computes() ? Work::other : work_of(step.reader != no_step ? step.reader : step.source);
    }

private:
    struct Note {
        Sources sources;
        Work work = Work::other;
        bool is_product = false, feeds_logits = false;
        Work follows = Work::other, precedes = Work::other;  ///< the work of the nearest products
    };

    [[nodiscard]] Sources sources_at(const Location& at) const {
        const std::optional<PortRole> role = role_at(blob_.inputs, at);
        return {role == PortRole::weights, role == PortRole::kv_cache, role == PortRole::activations};
    }

    void look_back(const Step& step) {
        Note note{.sources = {.weights = step.constant}};
        std::array<Sources, 2> operands;
        for (const Read& read : flow_.reads_of(step)) {
            const Note& writer = notes_[read.writer];
            note.sources |= writer.sources;
            operands.at(std::min(read.operand, 1)) |= writer.sources;
            if (writer.follows == Work::attention) note.follows = Work::attention;
        }
        std::optional<PortRole> output;
        if (const DmaWork* dma = step.dma()) {
            note.sources |= sources_at(dma->descriptor->source.at);
            output = role_at(blob_.outputs, dma->descriptor->destination.at);
        } else if (const ShaveWork* shave = step.shave()) {
            for (const ShaveTensor& tensor : shave->call->arguments.tensors)
                note.sources |= sources_at(tensor.at);
        }
        note.feeds_logits = output == PortRole::logits;

        const bool has_weights = operands[0].are_only_weights() || operands[1].are_only_weights();
        const bool multiplies =
            step.dpu() != nullptr && step.dpu()->invariant->operation == DpuOperation::convolution;
        if (note.sources.are_only_weights()) {
            note.work = Work::weights;
        } else if (multiplies || is_attention_kernel(step)) {
            note.is_product = true;
            note.follows = note.work = multiplies && has_weights ? Work::weights : Work::attention;
        } else if (step.computes() && step.purpose != Purpose::conversion) {
            if (step.dpu() != nullptr && has_weights && step.computed_weights)
                note.work = Work::weights;  // scales
        } else if (note.sources.kv_cache || output == PortRole::kv_cache) {
            note.work = Work::kv_cache;
        }
        if (note.is_product) note.sources = {.activations = true};
        notes_.push_back(note);
    }

    static bool is_attention_kernel(const Step& step) {
        const std::string_view kernel =
            step.shave() != nullptr ? step.shave()->call->kernel : std::string_view();
        return std::ranges::any_of(std::array{"softmax", "sdpa", "attention"},
                                   [&](const char* word) { return kernel.find(word) != kernel.npos; });
    }

    void look_ahead(StepIndex index) {
        const Note& note = notes_[index];
        for (const Read& read : flow_.reads_of(flow_.steps[index])) {
            Note& writer = notes_[read.writer];
            if ((note.is_product ? note.work : note.precedes) == Work::attention)
                writer.precedes = Work::attention;
            if (note.feeds_logits && (!note.is_product || writer.sources.are_only_weights()))
                writer.feeds_logits = true;
        }
    }

    const Blob& blob_;
    const DataFlow& flow_;
    std::vector<Note> notes_;
};

Limit limit_of(const TaskEvent& task) {
    if (const DmaWork* dma = scheduled_dma(task)) {
        if (dma->role != DmaRole::data) return Limit::firmware;
        return ddr_traffic(*dma->descriptor) > 0 ? Limit::ddr : Limit::dma;
    }
    if (task.engine.kind == EngineKind::firmware) return Limit::firmware;
    return task.engine.kind == EngineKind::dpu ? Limit::dpu : Limit::shave;
}

}  // namespace

WorkSplit split_work(const Blob& blob, const Timeline& timeline, const Analysis& analysis) {
    const DataFlow flow = trace_data_flow(blob, timeline);
    const WorkLabeller labeller(blob, flow);
    WorkSplit split;
    for (const PathSegment& segment : analysis.path) {
        split.by_work.of(labeller.work_of(flow.step_of[segment.task])) += segment.end - segment.start;
        split.by_limit.of(limit_of(timeline.tasks[segment.task])) += segment.end - segment.start;
    }
    return split;
}

}  // namespace vpu
