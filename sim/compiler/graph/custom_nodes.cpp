#include "sim/compiler/graph/steps.h"

#include <algorithm>

#include "models/custom_operators/custom_operator.h"

namespace vpu::compiler {
namespace {

void require_passable(const custom::Tensor& tensor, std::string_view what) {
    if (bits(tensor.type) < 8 || is_f8(tensor.type))
        refuse("{} cannot be of type {}", what, name(tensor.type));
    if (tensor.shape.size() > custom::max_rank)
        refuse("{} has {} axes, and the limit is {}", what, tensor.shape.size(), custom::max_rank);
    if (elements(tensor.shape) == 0) refuse("{} is empty", what);
}

/// The axes along which the work is cut: those of the inputs, broadcast together.
Shape cut_axes(const custom::Operator& known, const std::vector<custom::Tensor>& inputs) {
    Shape common;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (std::ranges::count(known.whole_inputs, i) > 0) continue;
        Shape own = inputs[i].shape;
        if (known.cut == custom::Cut::rows && !own.empty()) own.pop_back();
        if (own.size() > common.size()) common.insert(common.begin(), own.size() - common.size(), 1);
        auto size = common.end() - std::ssize(own);
        for (const std::int64_t next : own) {
            if (next != 1 && *size != 1 && next != *size) {
                refuse(
                    "its input {} of {} cannot be broadcast with those before it; a table belongs in "
                    "whole_inputs",
                    i, shape_text(inputs[i].shape));
            }
            *size = std::max(*size, next);
            ++size;
        }
    }
    return common;
}

Shape default_output_shape(const custom::Operator& known, const std::vector<custom::Tensor>& inputs) {
    const Shape& first = inputs.front().shape;
    if (known.cut == custom::Cut::none || known.cut == custom::Cut::cores) return first;
    Shape shape = cut_axes(known, inputs);
    if (known.cut == custom::Cut::rows) {
        if (first.empty()) refuse("its first input is a scalar, which has no rows");
        shape.push_back(first.back());
    }
    return shape;
}

void require_cuttable(custom::Cut cut, const Shape& usual, const Shape& shape) {
    if (cut == custom::Cut::elements && shape != usual) {
        refuse("it is cut into elements, so its outputs must be {}, not {}", shape_text(usual),
               shape_text(shape));
    }
    if (cut != custom::Cut::rows) return;
    const Shape rows(usual.begin(), usual.end() - 1);
    if (shape != rows &&
        (shape.size() != usual.size() || !std::equal(rows.begin(), rows.end(), shape.begin()))) {
        refuse("it is cut into rows, so its outputs can differ from {} only in the last axis, unlike {}",
               shape_text(usual), shape_text(shape));
    }
}

void define_output(Value& value, const custom::Tensor& tensor) {
    if (value.type != DataType::unknown && (value.type != tensor.type || value.shape != tensor.shape)) {
        refuse("the model declares '{}' as {} {}, but the operator's outputs make it {} {}", value.name,
               name(value.type), shape_text(value.shape), name(tensor.type), shape_text(tensor.shape));
    }
    value.type = tensor.type;
    value.shape = tensor.shape;
}

}  // namespace

void infer_custom_outputs(const Site& site) {
    Node& node = site.node;
    const custom::Operator& known = custom::require_operator(node.op);
    while (!node.inputs.empty() && node.inputs.back() == no_value) node.inputs.pop_back();
    const std::size_t outputs = node.outputs.size();
    if (node.inputs.empty() || outputs == 0 || node.inputs.size() + outputs > custom::max_tensors)
        refuse("a custom operator needs an input and an output, and has at most {} in all",
               custom::max_tensors);

    custom::Call call{.attributes = node.attributes};
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        if (!site.node.has(i))
            refuse("its input {} is left out, as only a custom operator's last inputs can be", i);
        call.inputs.push_back({site.input(i).type, site.shape(i)});
        require_passable(call.inputs.back(), fmt::format("its input {}", i));
    }
    const Shape usual = default_output_shape(known, call.inputs);
    elements(usual);
    call.outputs.assign(outputs, {call.inputs.front().type, usual});
    known.infer_outputs(call);
    for (std::size_t i = 0; i < outputs; ++i) {
        require_passable(call.outputs.at(i), fmt::format("its output {}", i));
        require_cuttable(known.cut, usual, call.outputs[i].shape);
        define_output(site.output(i), call.outputs[i]);
    }
}

}  // namespace vpu::compiler
