#include "models/shave_kernels/registry.h"

#include "models/isa/kernel_attributes.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

/// It leaves them for the kernel to read again.
template <typename Attributes>
Attributes peek_attributes(Call call) {
    return call.attributes<Attributes>();
}

Shape sizes_of_input(const Call& call) { return call.input().shape(); }

Shape sizes_of_broadcast(const Call& call) {
    Shape shape = scalar_shape;
    for (const TensorView& input : call.inputs) {
        for (int axis = 0; axis < max_axes; ++axis) {
            if (shape[axis] == 1) shape[axis] = input.shape()[axis];
        }
    }
    return shape;
}

/// The axes that the output keeps are those where its bound is the input's.
Shape sizes_of_reduction(const Call& call) {
    if (call.input().rank() != call.output().rank())
        refuse("dropping axes of a dynamic tensor is not modelled");
    Shape shape = call.output().bounds();
    for (int axis = 0; axis < max_axes; ++axis) {
        if (shape[axis] == call.input().bounds()[axis]) shape[axis] = call.input().shape()[axis];
    }
    return shape;
}

Shape sizes_of_reorder(const Call& call) {
    Shape shape = scalar_shape;
    std::ranges::transform(
        peek_attributes<ReorderAttributes>(call).sources, shape.begin(),
        [&](std::int64_t source) { return call.input().shape()[call.input().axis(source)]; });
    return shape;
}

/// Axes `first` up to `end` of each tensor, innermost first.
struct AxisRun {
    const TensorView& tensor;
    std::int64_t first, end;
};

Shape sizes_of_runs(std::initializer_list<AxisRun> runs) {
    Shape shape = scalar_shape;
    int next = 0;
    for (const auto& [tensor, first, end] : runs) {
        for (std::int64_t axis = first; axis < end; ++axis) {
            if (next == max_axes) refuse("its result has more than {} axes", max_axes);
            shape[next++] = tensor.shape()[tensor.axis(axis)];
        }
    }
    return shape;
}

Shape sizes_of_gather(const Call& call) {
    const auto gather = peek_attributes<GatherAttributes>(call);
    const TensorView &data = call.inputs[0], &indices = call.inputs[1];
    const int axis = data.axis(gather.axis);
    return sizes_of_runs({{data, 0, axis},
                          {indices, 0, call.output().rank() - data.rank() + 1},
                          {data, axis + 1, data.rank()}});
}

Shape sizes_of_gather_nd(const Call& call) {
    const TensorView &data = call.inputs[0], &indices = call.inputs[1];
    return sizes_of_runs(
        {{data, 0, call.output().rank() - indices.rank() + 1}, {indices, 1, indices.rank()}});
}

/// As many steps as the input has.
Shape sizes_of_sequence(const Call& call) {
    Shape shape = call.output().bounds();
    shape[1] = call.input().shape()[1];
    return shape;
}

struct SizeRule {
    std::string_view kernels;            ///< how their names start
    Shape (*first_output)(const Call&);  ///< null for those that set their own output's sizes
};

constexpr auto size_rules = std::to_array<SizeRule>({
    {"activation_", sizes_of_input},
    {"attention", sizes_of_sequence},
    {"concat", nullptr},
    {"convert", sizes_of_input},
    {"cum_sum", sizes_of_input},
    {"dequantize", sizes_of_input},
    {"dynamic_expand", nullptr},
    {"dynamic_reshape", nullptr},
    {"dynamic_tile", nullptr},
    {"eltwise_", sizes_of_broadcast},
    {"fake_", sizes_of_input},
    {"gather_elements", [](const Call& call) { return call.inputs[1].shape(); }},
    {"gather_tree", sizes_of_input},
    {"gatherND", sizes_of_gather_nd},
    {"gather", sizes_of_gather},
    {"interpolate_dma", nullptr},
    {"interpolate", sizes_of_reduction},
    {"leaky_relu", sizes_of_input},
    {"log_softmax", sizes_of_input},
    {"lstm_dpu", sizes_of_sequence},
    {"lstm_sequence", sizes_of_sequence},
    {"mvn", sizes_of_reduction},
    {"non_zero", nullptr},
    {"normalize_l2", sizes_of_input},
    {"pad", nullptr},
    {"permute_cast", sizes_of_reorder},
    {"prelu", sizes_of_input},
    {"quantize", sizes_of_input},
    {"range", nullptr},
    {"reduce_", sizes_of_reduction},
    {"reorder", sizes_of_reorder},
    {"rms_norm", sizes_of_input},
    {"round", sizes_of_input},
    {"scatter_", sizes_of_input},
    {"softmax", sizes_of_input},
    {"strided_slice", nullptr},
    {"topk", sizes_of_reduction},
});

bool has_no_elements(const TensorView& tensor) { return element_count(tensor.shape()) == 0; }

}  // namespace

bool size_tensors(std::string_view kernel, Call& call) {
    for (TensorView& input : call.inputs) input.read_sizes();
    for (TensorView& output : call.outputs) output.resize(output.bounds());

    const auto* rule = std::ranges::find_if(
        size_rules, [&](const SizeRule& each) { return kernel.starts_with(each.kernels); });
    if (rule == size_rules.end()) {
        if (std::ranges::any_of(call.inputs,
                                [](const TensorView& input) { return input.shape() != input.bounds(); }))
            refuse("dynamic tensors are modelled only at their bounds");
    } else if (rule->first_output != nullptr) {
        // Those with the first one's bounds go with it, as top-k's indices do.
        for (TensorView& output : call.outputs) {
            if (output.is_dynamic() && output.bounds() == call.output().bounds())
                output.resize(rule->first_output(call));
        }
        if (has_no_elements(call.output())) return false;
        if (std::ranges::none_of(call.inputs, has_no_elements)) return true;
        if (!kernel.starts_with("scatter_")) refuse("an empty input is not modelled");
        call.write(call.input().load());
        return false;
    }
    return true;
}

Index logical_list(const TensorView& list, const TensorView& tensor, std::int64_t fill) {
    const std::vector<double> values = list.load_indices().values;
    if (std::ssize(values) > tensor.rank())
        refuse("it has a list of {} for {} axes", values.size(), tensor.rank());
    Index result;
    result.fill(fill);
    for (int i = 0; i < std::ssize(values); ++i)
        result[tensor.logical_axis(tensor.rank() - std::ssize(values) + i)] =
            static_cast<std::int64_t>(values[i]);
    return result;
}

}  // namespace vpu::kernels
