#include "sim/session/values/tensor_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "models/support/error.h"
#include "models/values/float16.h"
#include "sim/input/schedule.h"
#include "sim/io/naming.h"
#include "sim/io/progress.h"
#include "sim/io/workers.h"
#include "sim/session/lone_run.h"
#include "sim/session/values/buffers.h"
#include "sim/session/values/computation.h"
#include "sim/session/values/init_schedules.h"
#include "sim/session/values/layer_outputs.h"
#include "sim/session/values/masks.h"
#include "sim/session/values/matching.h"

namespace vpu {
namespace {

int threads_of(const RunOptions& options) {
    return options.threads > 0 ? options.threads : available_cores();
}

std::int64_t count_steps(const Blob& blob) {
    const Schedule schedule = read_schedule(blob);
    naming(blob.path, [&] { require_kernels(schedule); });
    return std::ranges::count_if(schedule.tasks, carries_values, &ScheduledTask::event);
}

/// The analysis is of a later inference than the one that was computed; a task's origin is the same in both.
LabelsByOrigin labels_by_origin(const BlobResult& result) {
    LabelsByOrigin labels;
    const std::vector<TaskEvent>& tasks = result.run.timeline.tasks;
    for (std::size_t index = 0; index < tasks.size(); ++index)
        labels[tasks[index].origin] = result.analysis.labels[index];
    return labels;
}

void summarise_ranges(const Computation& computation, const Masks& masks, BlobResult& result) {
    const auto labels = labels_by_origin(result);
    ValueSummary& values = *result.analysis.values;
    std::unordered_map<LayerIndex, std::size_t> places;
    for (const auto& [task, counts, arithmetic] : computation.steps()) {
        if (counts.written == 0) continue;
        const LayerIndex layer = labels.at(task.origin).layer;
        const auto [place, is_new] = places.try_emplace(layer, values.ranges.size());
        LayerRange& range =
            is_new ? values.ranges.emplace_back(LayerRange{layer}) : values.ranges[place->second];
        range.written += counts.written;
        const bool is_mask = masks.tasks.contains(task.origin) && counts.highest_f16 <= max_f16;
        if (!is_mask) range.overflowed += counts.overflowed;
        range.saturated += counts.saturated;
        range.coarse_softmax |= counts.coarse_softmax;
        range.largest_f16 = std::max(range.largest_f16, counts.largest_f16);
        const auto* dpu = std::get_if<DpuWork>(&task.work);
        range.quantised |= dpu != nullptr && !is_float(dpu->invariant->output_type);
        if (range.overflowed > 0 && !values.first_overflow) values.first_overflow = layer;
    }
    const auto underflow = std::ranges::find_if(values.ranges, &LayerRange::underflows);
    if (underflow != values.ranges.end()) values.first_underflow = underflow->layer;
}

/// Values that stand in for the real ones say nothing about density.
class SizeComputation : public Computation {
public:
    using Computation::Computation;
    [[nodiscard]] std::optional<double> input_density(const TaskEvent& /*task*/) const override {
        return std::nullopt;
    }
};

}  // namespace

RunResult simulate_at_given_shapes(Blob& blob, const NpuParameters& parameters, const RunOptions& options) {
    if (std::ranges::all_of(blob.inputs, [](const BlobTensor& input) { return input.given_shape.empty(); }))
        return simulate(blob, parameters, options);
    count_steps(blob);
    // Ones are fit to be indices, divisors and masks.
    std::deque<Tensor> ones;
    std::vector<const Tensor*> inputs;
    for (const BlobTensor& input : blob.inputs)
        inputs.push_back(
            &ones.emplace_back(Tensor{input.name,
                                      {ElementType::Kind::natural, 1},
                                      input.shape,
                                      std::vector<std::uint8_t>(element_count(input.shape), 1)}));
    ThreadPool pool(threads_of(options));
    SizeComputation computation(blob, codec_named(parameters.dma.decompressor), pool,
                                [](const TaskEvent&) {});
    naming(blob.path, [&] { computation.load(inputs, 0); });
    return simulate(blob, parameters, options, &computation);
}

BlobResult simulate_with_tensors(Blob& blob, const NpuParameters& parameters, const RunOptions& options,
                                 const TensorRequest& request) {
    const int threads = threads_of(options);
    std::vector<std::string> notices;
    std::vector<const Tensor*> inputs, expected;
    const std::int64_t samples = count_samples(request);
    naming(blob.path, [&] {
        run_init_schedules(blob, request.weights_path, parameters, threads);
        inputs = match_inputs(blob, request, notices);
        expected = match_expected(blob, request);
        for (const BlobTensor& output : blob.outputs) element_type_of(output);
    });

    const std::int64_t items = samples * blob.batch;
    const auto steps = static_cast<std::size_t>(count_steps(blob) * (items + (request.store_layer ? 1 : 0)));
    ProgressBar progress("tasks computed", std::chrono::seconds(1));
    ThreadPool pool(threads);
    Computation computation(
        blob, codec_named(parameters.dma.decompressor), pool,
        [&, done = std::size_t{0}](const TaskEvent&) mutable { progress.show(++done, steps); });
    computation.load(inputs, 0);
    BlobResult result{simulate(blob, parameters, options, &computation)};
    if (computation.measured_density())
        notices.emplace_back(
            "Sparse activations are timed with the density that they have for these inputs.");
    result.run.notices.insert(result.run.notices.end(), notices.begin(), notices.end());
    result.analysis = analyse(blob, result.run);
    if (!result.run.stall.empty()) return result;

    naming(blob.path, [&] {
        computation.read_outputs(0, result.outputs);
        for (std::int64_t item = 1; item < items; ++item) {
            computation.load(inputs, item);
            computation.repeat();
            computation.read_outputs(item, result.outputs);
        }
    });
    if (request.stacked) {
        for (Tensor& output : result.outputs) output.shape.insert(output.shape.begin(), samples);
    }
    result.analysis.values = {summarise_outputs(blob, result.outputs, expected, request.tolerance)};
    const Masks masks = find_masks(blob, result.run.timeline, computation, request.mask_outputs);
    add_input_overflows(blob, inputs, masks.inputs, result.analysis);
    summarise_ranges(computation, masks, result);
    if (request.store_layer) {
        computation.load(inputs, 0);
        emit_layer_outputs(blob, result.analysis, labels_by_origin(result), computation,
                           [&](const LayerOutput& output) {
                               result.stored_layers[output.index] = request.store_layer(output, std::nullopt);
                           });
    }
    return result;
}

}  // namespace vpu
