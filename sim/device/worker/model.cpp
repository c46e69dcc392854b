#include "sim/device/worker/model.h"

#include "models/host/host.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/report/report.h"
#include "sim/session/lone_run.h"
#include "sim/session/session.h"
#include "sim/session/values/matching.h"

namespace vpu::device {
namespace {

std::shared_ptr<const LoneRun> simulate_alone(Blob& blob, const NpuParameters& chip) {
    const Request request{{model_borrowing(blob), chip}};
    const Result result = simulate(request);
    if (!result.stall.empty()) refuse("{}: the schedule stalls ({})", blob.path, result.stall.front());

    const Report report{request, result};
    LoneRun run{.on_tiles = time_on_tiles(result.analysis().latencies, chip),
                .in_host = time_in_host(chip.host, cargo_of(blob.inputs), cargo_of(blob.outputs)),
                .report = to_json(report)};
    for (const Layer& layer : result.analysis().layers) {
        run.layers.push_back({layer.name, layer.type,
                              from_us(std::max(report.us_since_start(layer.start), 0.0)), layer.latency,
                              layer.usage.dpu, layer.usage.shave, layer.usage.dma});
    }
    return std::make_shared<const LoneRun>(std::move(run));
}

NpuParameters in_mode(NpuParameters chip, const std::string& power_mode) {
    if (!power_mode.empty()) chip.power.mode = power_mode;
    return chip;
}

void add_arguments(const std::vector<BlobTensor>& tensors, bool are_outputs, Model& model) {
    for (const BlobTensor& tensor : tensors) {
        if (tensor.sizes_of) {
            const Shape& bounds = tensors[*tensor.sizes_of].shape;
            (are_outputs ? model.output_bounds : model.input_bounds)[model.arguments.size()] = {
                bounds.rbegin(), bounds.rend()};
        }
        const auto& [name, node_name, names, node_shape] = tensor.identity;
        Argument argument{are_outputs, name, node_name, names, tensor.type, tensor.shape, node_shape};
        // The reference compiler writes no nodes of OpenVINO's, whose plugin needs their shapes.
        if (node_name.empty()) argument.node_shape.assign(tensor.shape.begin(), tensor.shape.end());
        model.arguments.push_back(std::move(argument));
    }
}

}  // namespace

Blob open_blob(const SharedBytes& content) {
    Blob blob = load_blob(content, "the blob");
    if (!blob.network.empty()) blob.path = blob.network;
    return blob;
}

Model describe_model(const Blob& blob) {
    Model model{.name = blob.path, .tiles = blob.tiles};
    add_arguments(blob.inputs, false, model);
    add_arguments(blob.outputs, true, model);
    return model;
}

Model study_model(const SharedBytes& content, const NpuParameters& chip) {
    Blob blob = open_blob(content);
    // The plugin pads a blob that it exports.
    const std::string_view padded = as_text(content.bytes);
    const std::string_view bare = padded.substr(0, padded.find_last_not_of('\0') + 1);
    Model model = describe_model(blob);
    model.fingerprint = std::hash<std::string_view>()(bare);
    model.at_bounds = simulate_alone(blob, chip);
    return model;
}

std::shared_ptr<const LoneRun> run_alone(const SharedBytes& content, const NpuParameters& chip,
                                         const Conditions& conditions) {
    Blob blob = open_blob(content);
    std::map<std::string, Shape> shapes;
    for (const auto& [port, sizes] : conditions.input_sizes)
        shapes[blob.inputs[*blob.inputs[port].sizes_of].name] = {sizes.rbegin(), sizes.rend()};
    set_shapes(blob, shapes);
    return simulate_alone(blob, in_mode(chip, conditions.power_mode));
}

std::string report_with_requests(const SharedBytes& content, const NpuParameters& chip, int requests,
                                 const std::string& power_mode) {
    const Request request{{model_of(open_blob(content)), in_mode(chip, power_mode)}, {.requests = requests}};
    return to_json({request, simulate(request)});
}

}  // namespace vpu::device
