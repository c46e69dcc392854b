#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass convert_output_in_dpu_pass{
    "convert-output-in-dpu", "Lets the DPU write fp32 outputs instead of converting them on the SHAVEs"};

View widen_output(Builder& builder, const View& view) {
    const Tensor half = builder.tensor(view);
    const std::vector<Instruction>& instructions = builder.network.instructions;
    if (!builder.runs(convert_output_in_dpu_pass) || half.home != Tensor::Home::free)
        return builder.convert(view, DataType::f32);

    // The task that has just turned the output for the caller can as well widen it.
    const Instruction& last = instructions.back();
    if (last.type == "Output" && last.outputs[0] == view.tensor && is_dpu_identity(last) &&
        builder.network.tensors[last.inputs[0]].type == DataType::f16) {
        builder.tensor(view).type = DataType::f32;
        return view;
    }
    if (half.pitch % channel_group != 0) return builder.convert(view, DataType::f32);
    View wide = view;
    wide.tensor =
        builder.allocate(Layout::block({half.size.y, half.size.x, half.size.z}), {DataType::f32}).tensor;
    builder.tensor(wide).pitch = half.pitch;
    builder.emit({view.tensor, view.tensor}, wide.tensor, dpu_identity(half));
    return wide;
}

}  // namespace vpu::compiler::lowering
