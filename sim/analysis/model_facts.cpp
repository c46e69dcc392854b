#include "sim/analysis/model_facts.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <map>
#include <set>

#include "sim/analysis/data_flow.h"

namespace vpu {
namespace {

constexpr std::int64_t colours = 3;

/// The compiler may sum or broadcast a mask with a convolution, which then looks like a layer.
bool is_named_like_mask(const BlobTensor& input) { return boost::icontains(input.name, "mask"); }

DataInput data_input(const Blob& blob, int index) {
    const BlobTensor& tensor = blob.inputs[index];
    const std::vector<std::int64_t>& shape = tensor.shape;
    const auto has_colours_on = [&](std::size_t axis, std::size_t first_side) {
        return shape.size() == 4 && shape[axis] == colours &&
               std::min(shape[first_side], shape[first_side + 1]) > colours + 1;
    };
    const bool is_planar = has_colours_on(1, 2);
    return {index, &tensor, is_planar || has_colours_on(3, 1), is_planar};
}

class FactFinder {
public:
    explicit FactFinder(std::size_t rows) : layers_(rows), longest_kernels_(rows) {}

    void add(const TaskEvent& task, const TaskLabel& label) {
        LayerFacts& layer = layers_[label.layer];
        layer.is_at_edge |= label.input >= 0;
        if (const auto* dpu = std::get_if<DpuWork>(&task.work)) add_dpu(*dpu, label, layer);
        if (const auto* shave = std::get_if<ShaveWork>(&task.work))
            add_kernel(*shave->call, task.busy, label);
        if (const DmaWork* dma = scheduled_dma(task);
            dma != nullptr && label.purpose == Purpose::conversion) {
            const bool converts = dma->descriptor->conversion != DmaConversion::none;
            layer.narrows_f32 |= dma->descriptor->conversion == DmaConversion::f32_to_f16;
            if (!converts && label.input >= 0) layer.transposed_input = label.input;
        }
    }

    ModelFacts finish(const Blob& blob) {
        constexpr double least_quantised_share = 0.1;
        ModelFacts facts{
            .is_quantised = dequantises_ || narrow_macs_ > least_quantised_share * weighted_macs_,
            .unpacks_weights = dequantises_,
            .has_exact_f32 = has_exact_f32_};
        for (const auto& [row, length] : softmax_rows_)
            layers_[row].is_attention |= product_lengths_.contains(length);
        facts.layers = std::move(layers_);
        for (const int index : convolved_inputs_) {
            // States and the weights of a weightless blob have no names in the model.
            const BlobTensor& input = blob.inputs[index];
            if (!input.identity.names.empty() && !input.holds_weights && !is_named_like_mask(input))
                facts.data_inputs.push_back(data_input(blob, index));
        }
        return facts;
    }

private:
    void add_dpu(const DpuWork& work, const TaskLabel& label, LayerFacts& layer) {
        const DpuInvariant& invariant = *work.invariant;
        layer.widens_to_f32 |= invariant.output_type == DataType::f32;
        if (label.purpose == Purpose::conversion) return;
        layer.computes_in_float |= bits(invariant.input_type) > 8;
        layer.is_at_edge |= label.at_edge;
        if (invariant.operation != DpuOperation::convolution) return;
        layer.multiplies = true;
        if (label.weight_bits == 0) {
            product_lengths_.insert(divide_up(invariant.weighted_channels, channel_group));
            return;
        }
        layer.weight_bits = std::max<int>(layer.weight_bits, label.weight_bits);
        layer.is_dense = invariant.window == Window{};
        weighted_macs_ += static_cast<double>(work.effort->macs);
        if (label.weight_bits <= 8) narrow_macs_ += static_cast<double>(work.effort->macs);
        if (label.input >= 0) convolved_inputs_.insert(label.input);
    }

    void add_kernel(const ShaveCall& call, Picoseconds busy, const TaskLabel& label) {
        const std::vector<ShaveTensor>& tensors = call.arguments.tensors;
        LayerFacts& layer = layers_[label.layer];
        if (label.weight_bits > 0) {
            dequantises_ = true;
            layer.unpacks_unsigned_weights |=
                tensors.front().type == DataType::u8 || tensors.front().type == DataType::u4;
        }
        if (tensors.empty()) return;
        has_exact_f32_ |= tensors.back().type == DataType::f32 && bits(tensors.front().type) > 16;
        if (busy <= longest_kernels_[label.layer]) return;
        longest_kernels_[label.layer] = busy;
        layer.kernel = kernel_operation(call);
        if (label.purpose == Purpose::conversion) {
            layer.narrows_f32 |= tensors.front().type == DataType::f32;
            layer.widens_to_f32 |= tensors.back().type == DataType::f32;
        }
        layer.is_attention |= layer.kernel.starts_with("attention") || boost::contains(layer.kernel, "sdpa");
        if (layer.kernel.starts_with("softmax") || layer.kernel == "exp_stabilized")
            softmax_rows_[label.layer] = divide_up(tensors.back().innermost_size(), channel_group);
    }

    std::vector<LayerFacts> layers_;
    std::vector<Picoseconds> longest_kernels_;
    std::set<int> convolved_inputs_;
    // A softmax is attention's if a product of two activations sums over its rows. Both count channel groups.
    std::map<LayerIndex, int> softmax_rows_;
    std::set<int> product_lengths_;
    double weighted_macs_ = 0, narrow_macs_ = 0;
    bool dequantises_ = false, has_exact_f32_ = false;
};

}  // namespace

CompileSetting DataInput::given(const std::string& option, const std::string& value) const {
    // Of a tensor's several names, OpenVINO goes by the first in the alphabet.
    return {option, std::ranges::min(tensor->identity.names), value};
}

ModelFacts model_facts(const Blob& blob, const RunResult& run, const Analysis& analysis) {
    FactFinder finder(analysis.layers.size());
    for (std::size_t task = 0; task < analysis.labels.size(); ++task)
        finder.add(run.timeline.tasks[task], analysis.labels[task]);
    ModelFacts facts = finder.finish(blob);
    facts.has_partial_management = run.chip.management.starts_with("partial");
    return facts;
}

CompileSetting full_management() { return {"parameter", "workload-management-mode", "FWLM_V1_PAGES"}; }

}  // namespace vpu
