#include "models/support/error.h"
#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {
namespace {

View add_port(Lowering& lowering, const Value& value, Tensor::Home home, std::vector<Port>& ports) {
    lowering.layer = value.name;
    lowering.layer_type = home == Tensor::Home::input ? "Input" : "Output";
    if (value.type == DataType::unknown || is_f8(value.type) || bits(value.type) < 8)
        refuse("inputs and outputs of type {} are not supported", name(value.type));
    View view = lowering.allocate_dense(value.shape, {value.type});
    lowering.tensor(view).home = home;
    ports.push_back({value.name, value.type, value.shape, view.tensor});
    return view;
}

/// Row-major, without padding.
Layout port_layout(const Shape& shape) {
    int inner = static_cast<int>(shape.size()) - 1;
    while (inner > 0 && shape[inner] == 1) --inner;
    Shape others = shape;
    others[inner] = 1;
    return {shape,
            inner,
            dense_strides(others),
            static_cast<int>(volume(others)),
            1,
            static_cast<int>(shape[inner])};
}

}  // namespace

void add_input(Lowering& lowering, ValueId value) {
    const Value& input = lowering.graph.values[value];
    const View view = add_port(lowering, input, Tensor::Home::input, lowering.network.inputs);
    lowering.define(value, input.type == DataType::bf16 ? lowering.to_half(view) : view);
}

void saturate_input(Lowering& lowering, ValueId value) {
    lowering.layer = lowering.graph.values[value].name;
    lowering.define(value, lowering.post_process(lowering.operand(value), {}));
}

void add_output(Lowering& lowering, ValueId value) {
    const Value& output = lowering.graph.values[value];
    const View port = add_port(lowering, output, Tensor::Home::output, lowering.network.outputs);
    View view = lowering.operand(value);
    const Format wanted{output.type};
    if (lowering.format(view) != wanted) view = lowering.to_half(view);
    if (view.rank() > 1 && lowering.format(view).type != DataType::f32)
        view = turn(lowering, view, port_layout(view.shape), true);
    if (lowering.format(view) != wanted)
        view =
            output.type == DataType::f32 ? widen_output(lowering, view) : lowering.convert(view, output.type);
    lowering.copy(view, port);
}

}  // namespace vpu::compiler::lowering
