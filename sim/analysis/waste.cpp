#include "sim/analysis/rows.h"

#include <algorithm>

namespace vpu {
namespace {

struct Waste {
    bool after_input = false, before_output = false;  ///< with nothing but conversions between
    int input = -1;                                   ///< which one, if `after_input`
    int unmixed_input = -1;  ///< the one whose values it hands on, before any layer has mixed their channels
    int padded_outputs = 0;
    float padding = 0;
};

/// The channels that the compiler added to a network's input, if the task sees that picture unreshaped.
int padding_of_picture(const BlobTensor& input, const DpuInvariant& invariant) {
    if (input.shape.size() != 4 || invariant.weighted_channels > channel_group) return 0;
    const bool channels_last = input.layout == "NHWC";
    const auto channels = static_cast<int>(input.shape[channels_last ? 3 : 1]);
    const auto width = static_cast<int>(input.shape[channels_last ? 2 : 3]);
    return invariant.input_size.x == width ? std::max(invariant.weighted_channels - channels, 0) : 0;
}

int padded_inputs(const Blob& blob, const DataFlow& flow, const std::vector<Waste>& wastes, StepIndex index) {
    const Step& step = flow.steps[index];
    const DpuInvariant& invariant = *step.dpu()->invariant;
    if (const int input = wastes[index].input; input >= 0)
        return padding_of_picture(blob.inputs[input], invariant);
    if (step.source == no_step || flow.steps[step.source].output.size.z != step.input.size.z) return 0;
    return wastes[step.source].padded_outputs;
}

void find_padding(const Blob& blob, const DataFlow& flow, std::vector<Waste>& wastes, StepIndex index) {
    const Step& step = flow.steps[index];
    const DpuInvariant& invariant = *step.dpu()->invariant;
    const auto real_share = [](int padded, int all) {
        return padded < all ? 1 - static_cast<float>(padded) / static_cast<float>(all) : 1;
    };
    const int inputs = padded_inputs(blob, flow, wastes, index);
    const bool mixes_channels = invariant.operation == DpuOperation::convolution;
    Waste& waste = wastes[index];
    waste.padded_outputs = mixes_channels ? step.padded_rows : std::max(inputs, step.padded_rows);
    waste.padding = 1 - real_share(waste.padded_outputs, step.output.size.z) *
                            (mixes_channels ? real_share(inputs, invariant.weighted_channels) : 1);
}

/// Whether what a step writes is still the values of what it read, and no scores, indices or features.
bool hands_values_on(const Step& step) {
    if (const DpuWork* dpu = step.dpu()) return dpu->invariant->operation != DpuOperation::convolution;
    if (step.shave() == nullptr) return true;
    const ShaveCall& call = *step.shave()->call;
    if (call.arguments.tensors.empty() || call.kernel.empty()) return false;
    const DataType type = call.arguments.tensors.back().type;
    const auto is_in_name = [&](std::string_view word) {
        return call.kernel.find(word) != std::string::npos;
    };
    return (is_float(type) || bits(type) == 8) &&
           std::ranges::none_of(std::array{"softmax", "attention", "sdpa", "gather", "embedding", "onehot"},
                                is_in_name);
}

int weight_bits_of(const Step& step) {
    if (const DpuWork* dpu = step.dpu())
        return has_weights(dpu->invariant->operation) && !step.computed_weights ? dpu->invariant->weight_bits
                                                                                : 0;
    if (step.shave() == nullptr || step.source != no_step || step.from_input >= 0) return 0;
    const ShaveCall& call = *step.shave()->call;
    const bool unpacks = kernel_operation(call).ends_with("dequantize") && !call.arguments.tensors.empty();
    return unpacks ? bits(call.arguments.tensors.front().type) : 0;
}

int input_read_by(const Step& step, const std::vector<Waste>& wastes) {
    return step.source == no_step ? step.from_input : wastes[step.source].unmixed_input;
}

}  // namespace

void label_waste(const Blob& blob, const DataFlow& flow, std::vector<TaskLabel>& labels) {
    std::vector<Waste> wastes(flow.steps.size());
    const auto converts = [&](StepIndex index) { return flow.steps[index].purpose == Purpose::conversion; };
    for (StepIndex index = 0; index < wastes.size(); ++index) {
        const Step& step = flow.steps[index];
        Waste& waste = wastes[index];
        const bool is_first = step.source == no_step;
        waste.after_input = is_first || (converts(step.source) && wastes[step.source].after_input);
        if (waste.after_input) waste.input = is_first ? step.from_input : wastes[step.source].input;
        if (hands_values_on(step)) waste.unmixed_input = input_read_by(step, wastes);
        if (step.dpu() != nullptr && !converts(index)) find_padding(blob, flow, wastes, index);
    }
    for (auto index = static_cast<StepIndex>(wastes.size()); index-- > 0;) {
        const StepIndex reader = flow.steps[index].reader;
        wastes[index].before_output = reader == no_step || (converts(reader) && wastes[reader].before_output);
    }
    for (std::size_t task = 0; task < labels.size(); ++task) {
        if (flow.step_of[task] == no_step) continue;
        const Step& step = flow.steps[flow.step_of[task]];
        const Waste& waste = wastes[flow.step_of[task]];
        if (const int input = input_read_by(step, wastes); input <= INT16_MAX)
            labels[task].input = static_cast<std::int16_t>(input);
        labels[task].weight_bits = weight_bits_of(step) & 0x7F;
        labels[task].at_edge = waste.after_input || waste.before_output;
        labels[task].padding = waste.padding;
    }
}

}  // namespace vpu
