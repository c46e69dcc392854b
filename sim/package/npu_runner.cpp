#include "sim/package/npu_runner.h"

#include <algorithm>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/npy.h"
#include "sim/report/json.h"
#include "sim/report/trace/run_trace.h"
#include "sim/session/values/buffers.h"
#include "sim/study/workers.h"

namespace vpu {
namespace {

/// A worker's answer is a row of arrays, each after its length. The worker is a fork, so even the pointers to
/// literals that a trace holds mean the same on both sides.
template <typename Array>
void put_array(std::string& answer, const Array& array) {
    static_assert(std::is_trivially_copyable_v<typename Array::value_type>);
    const std::uint64_t count = array.size();
    answer.append(reinterpret_cast<const char*>(&count), sizeof count);
    answer.append(reinterpret_cast<const char*>(array.data()), count * sizeof(typename Array::value_type));
}

template <typename Array>
Array& take_array(ByteReader& answer, Array& array) {
    const Bytes bytes = answer.take(answer.next<std::uint64_t>(), sizeof(typename Array::value_type));
    array.resize(bytes.size() / sizeof(typename Array::value_type));
    std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(array.data()));
    return array;
}

struct CounterHeading {
    Trace::Index group;
    TextId name;
    std::string_view unit;
};

void put_trace(std::string& answer, const Trace& trace) {
    put_array(answer, trace.groups);
    put_array(answer, trace.tracks);
    put_array(answer, trace.slices);
    put_array(answer, trace.args);
    put_array(answer, trace.flows);
    std::vector<CounterHeading> headings;
    headings.reserve(trace.counters.size());
    for (const auto& [group, name, unit, samples] : trace.counters) headings.push_back({group, name, unit});
    put_array(answer, headings);
    for (const Trace::Counter& counter : trace.counters) put_array(answer, counter.samples);
    for (const std::string& text : trace.texts.all()) put_array(answer, text);
}

void take_trace(ByteReader& answer, Trace& trace) {
    take_array(answer, trace.groups);
    take_array(answer, trace.tracks);
    take_array(answer, trace.slices);
    take_array(answer, trace.args);
    take_array(answer, trace.flows);
    std::vector<CounterHeading> headings;
    for (const auto& [group, name, unit] : take_array(answer, headings))
        take_array(answer, trace.counters.emplace_back(Trace::Counter{group, name, unit}).samples);
    for (std::string text; !answer.rest().empty();) trace.texts.add(take_array(answer, text));
}

std::vector<Tensor> inputs_of(const PackagePart& part, const Tensors& tensors) {
    std::vector<Tensor> inputs;
    inputs.reserve(part.inputs.size());
    for (const std::string& input : part.inputs) inputs.push_back(tensors.at(input));
    return inputs;
}

TensorRun simulate_part(Blob& blob, const PackagePart& part, const NpuParameters& chip,
                        const PackageRequest& request, const Tensors& tensors) {
    if (!request.tensors) {
        TensorRun timed{simulate(blob, chip, request.options)};
        timed.analysis = analyse(blob, timed.run);
        for (const BlobTensor& output : blob.outputs)
            timed.outputs.push_back(tensor_of_ones(output.name, element_type_of(output), output.shape));
        return timed;
    }
    return simulate_with_tensors(blob, chip, request.options,
                                 {.inputs = inputs_of(part, tensors),
                                  .threads = request.tensors->threads,
                                  .mask_outputs = part.masks});
}

std::string answer_of_worker(const PackagePart& part, const NpuParameters& chip,
                             const PackageRequest& request, const Tensors& tensors) {
    Blob blob = part.blob("its blob");
    if (!std::ranges::equal(blob.outputs, part.forms, {}, &BlobTensor::name, &ModelPort::name))
        refuse("its blob has other outputs than the manifest lists");
    const TensorRun result = simulate_part(blob, part, chip, request, tensors);
    const auto& [run, analysis, outputs] = result;
    const Report report{blob, run, analysis};
    const InferenceEvent& inference = run.timeline.inference;

    std::string answer;
    put_array(answer, to_json(report));
    put_array(answer,
              std::array{inference.device_start - inference.submitted, analysis.latencies.end_to_end});
    if (!run.stall.empty()) return answer;
    for (const Tensor& output : outputs) put_array(answer, to_npy(output));
    const Suspicion suspicion =
        request.tensors ? suspicion_of(part, inputs_of(part, tensors), result) : Suspicion();
    put_array(answer, suspicion.sign);
    put_array(answer, std::array{static_cast<char>(suspicion.is_certain)});
    if (request.traces) put_trace(answer, trace_of(report, HostLead::before_zero));
    return answer;
}

/// A blob has bytes for booleans, and one axis for a scalar.
void restore_form(Tensor& tensor, const ModelPort& port) {
    const Shape shape = port.shape.value_or(tensor.shape);
    if (tensor.type.bytes != port.type.bytes || element_count(tensor.shape) != element_count(shape))
        refuse("its blob gives '{}' in another form than the manifest lists", port.name);
    tensor.name = port.name;
    tensor.type = port.type;
    tensor.shape = shape;
}

}  // namespace

PartRun run_npu_part(const Package& package, std::size_t part, const NpuParameters& chip,
                     const PackageRequest& request, Tensors& tensors) {
    const PackagePart& chosen = package.parts[part];
    WorkerResult result;
    run_in_workers(
        1, 1, [&](std::size_t) { return answer_of_worker(chosen, chip, request, tensors); },
        [&](std::size_t, WorkerResult done) { result = std::move(done); });
    if (!result.ok) refuse("{}", result.text);

    ByteReader answer(as_bytes(result.text), "a worker's answer");
    PartRun run;
    std::string text;
    std::vector<Picoseconds> times;
    run.report = nlohmann::ordered_json::parse(take_array(answer, text));
    run.host_lead = take_array(answer, times).at(0);
    run.time = times.at(1);
    if (answer.rest().empty()) return run;
    for (const ModelPort& port : chosen.forms)
        restore_form(tensors[port.name] = parse_npy(as_bytes(take_array(answer, text))), port);
    take_array(answer, run.suspicion.sign);
    run.suspicion.is_certain = take_array(answer, text).at(0) != 0;
    if (request.traces) take_trace(answer, run.trace);
    return run;
}

}  // namespace vpu
