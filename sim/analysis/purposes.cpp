#include <algorithm>

#include "models/custom_operators/custom_operator.h"
#include "sim/analysis/data_flow.h"

namespace vpu {
namespace {

bool lies_in(const BlobTensor& tensor, const Location& at) {
    return at.memory == Memory::ddr && at.offset - tensor.address < tensor.bytes;
}

/// A transposition moves single elements, which have four bytes at most.
bool transposes(const DmaDescriptor& dma) {
    constexpr std::uint64_t element_bytes = 4;
    const auto scatters = [](const DmaStream& stream) {
        return stream.contiguous_bytes() <= element_bytes && !stream.is_contiguous();
    };
    return !dma.gathers && !dma.fills && (scatters(dma.source) || scatters(dma.destination));
}

Purpose classify_dma(const Blob& blob, const Step& step) {
    const DmaDescriptor& dma = *step.dma()->descriptor;
    if (blob.profiling_output && lies_in(*blob.profiling_output, dma.destination.at))
        return Purpose::profiling;
    if (step.to_output >= 0 && !transposes(dma)) return Purpose::output;
    if (step.constant) return Purpose::weights;
    if (transposes(dma)) return Purpose::conversion;
    const bool uses_ddr = dma.source.at.memory == Memory::ddr || dma.destination.at.memory == Memory::ddr;
    if (uses_ddr && step.depth == 0 && step.from_input >= 0 && !dma.gathers) return Purpose::input;
    if (dma.conversion != DmaConversion::none) return Purpose::conversion;
    return uses_ddr && !dma.gathers ? Purpose::spill : Purpose::copy;
}

bool only_converts(const Step& step) {
    if (const ShaveWork* shave = step.shave()) return kernel_operation(*shave->call) == "convert";
    return is_conversion(*step.dpu());
}

bool only_prefetches(const Blob& blob, const Step& step) {
    if (step.shave() == nullptr || step.is_read || !blob.names.shave.empty()) return false;
    return has_only_dummy_tensors(*step.shave()->call);
}

void look_back(const Blob& blob, DataFlow& flow, Step& step) {
    bool reads_variables = false;
    for (const Read& read : flow.reads_of(step)) {
        const Step& writer = flow.steps[read.writer];
        if (writer.constant) continue;
        reads_variables = true;
        if (read.operand == 1 && step.dpu() != nullptr && has_weights(step.dpu()->invariant->operation))
            step.computed_weights = step.weights_origin == 0;
        if (writer.depth == 0 && step.from_input < 0) step.from_input = writer.from_input;
        const StepIndex source = writer.computes() ? read.writer : writer.source;
        if (source != no_step &&
            (step.source == no_step || flow.steps[source].rank() > flow.steps[step.source].rank()))
            step.source = source;
    }
    step.depth = (step.source == no_step ? 0 : flow.steps[step.source].depth) + (step.computes() ? 1 : 0);

    if (step.computes()) {
        step.purpose = only_converts(step) ? Purpose::conversion : Purpose::compute;
        if (only_prefetches(blob, step)) step.purpose = Purpose::management;
        return;
    }
    const DmaDescriptor& dma = *step.dma()->descriptor;
    const int input = tensor_at(blob.inputs, dma.source.at);
    if (input >= 0) step.from_input = input;
    step.to_output = tensor_at(blob.outputs, dma.destination.at);
    step.constant = !reads_variables && input < 0 && !dma.gathers;
    step.purpose = classify_dma(blob, step);
}

void look_ahead(DataFlow& flow, StepIndex index) {
    const Step& step = flow.steps[index];
    const StepIndex reader = step.computes() ? index : step.reader;
    if (reader == no_step || step.purpose == Purpose::management) return;
    for (const Read& read : flow.reads_of(step)) {
        StepIndex& known = flow.steps[read.writer].reader;
        if (known == no_step || flow.steps[reader].rank() < flow.steps[known].rank()) known = reader;
    }
}

}  // namespace

int tensor_at(const std::vector<BlobTensor>& tensors, const Location& at) {
    const auto found = std::ranges::find_if(tensors, [&](const BlobTensor& t) { return lies_in(t, at); });
    return found == tensors.end() ? -1 : static_cast<int>(found - tensors.begin());
}

bool is_identity(const DpuWork& work) {
    switch (work.invariant->operation) {
        case DpuOperation::add: return work.invariant->input_offset == work.variant->weight_offset;
        case DpuOperation::max_pool:
        case DpuOperation::average_pool: return work.invariant->window == Window{};
        default: return false;
    }
}

bool is_conversion(const DpuWork& work) {
    const DpuInvariant& invariant = *work.invariant;
    return is_identity(work) &&
           (invariant.permutation != Permutation::zxy || invariant.input_type != invariant.output_type);
}

std::string_view kernel_operation(const ShaveCall& call) {
    std::string_view operation = call.kernel;
    if (custom::is_operator_name(operation)) return operation;
    for (const std::string_view family : {"activation_", "eltwise_"}) {
        if (operation.starts_with(family)) operation.remove_prefix(family.size());
    }
    return operation.substr(0, operation.rfind("_p0"));
}

void assign_purposes(const Blob& blob, DataFlow& flow) {
    for (Step& step : flow.steps) look_back(blob, flow, step);
    for (auto index = static_cast<StepIndex>(flow.steps.size()); index-- > 0;) look_ahead(flow, index);
}

bool has_only_dummy_tensors(const ShaveCall& call) {
    const std::vector<ShaveTensor>& tensors = call.arguments.tensors;
    return !tensors.empty() &&
           std::ranges::all_of(tensors, [](const ShaveTensor& t) { return t.elements() == 1; });
}

bool have_same_operands(const ShaveCall& one, const ShaveCall& other, std::size_t last_tensors) {
    const auto compared = [&](std::span<const ShaveTensor> all) {
        return all.last(std::min(all.size(), last_tensors));
    };
    const auto place = [&](const ShaveTensor& tensor) {
        return std::tuple(one.moves_own_data() ? 0 : tensor.at.tiles, tensor.at.offset, tensor.sizes);
    };
    return one.fingerprint == other.fingerprint &&
           std::ranges::equal(compared(one.arguments.tensors), compared(other.arguments.tensors), {}, place,
                              place);
}

}  // namespace vpu
