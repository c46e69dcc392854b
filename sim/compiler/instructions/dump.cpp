#include <fmt/core.h>

#include <cmath>

#include "sim/compiler/instructions/instruction_level.h"

namespace vpu::compiler {
namespace {

std::string work_text(const DpuOperator& work) {
    const Window& window = work.window;
    const Padding& padding = work.padding;
    std::string text = fmt::format("DPU {}", name(work.operation));
    if (window != Window{})
        text += fmt::format(" {}x{} stride {}x{}", window.kernel_y, window.kernel_x, window.stride_y,
                            window.stride_x);
    if (padding != Padding{})
        text += fmt::format(" pad {},{},{},{}", padding.top, padding.bottom, padding.left, padding.right);
    text += fmt::format(", channels {} to {}", work.first_channel, work.first_channel + work.channels - 1);
    if (!work.weights.empty()) text += fmt::format(", {} bytes of weights", work.weights.size());
    if (work.post.curve) text += fmt::format(", curve {}", *work.post.curve);
    if (work.post.slope != 1) text += fmt::format(", slope {}", work.post.slope);
    if (std::isfinite(work.post.low) || std::isfinite(work.post.high))
        text += fmt::format(", clamp {} to {}", work.post.low, work.post.high);
    if (work.permutation != Permutation::zxy) text += fmt::format(", written as {}", name(work.permutation));
    return text;
}

std::string work_text(const KernelCall& call) { return "SHAVE " + call.kernel; }

std::string work_text(const Lookup& /*lookup*/) { return "DMA lookup"; }

std::string work_text(const Move& move) {
    std::string text = fmt::format("move from {} to {}", move.source_offset, move.destination_offset);
    for (const Move::Loop& loop : move.loops)
        text += fmt::format(", {} by {}:{}", loop.count, loop.source_stride, loop.destination_stride);
    return text;
}

std::string tensor_numbers(const std::vector<TensorId>& tensors) {
    std::string text;
    for (const TensorId tensor : tensors) text += fmt::format("{}t{}", text.empty() ? "" : ", ", tensor);
    return text;
}

}  // namespace

std::string dump(const Network& network) {
    constexpr std::array homes{"", ", input", ", output", ", constant"};
    std::string text = "Tensors (rows x columns x channels)\n";
    for (std::size_t i = 0; i < network.tensors.size(); ++i) {
        const Tensor& tensor = network.tensors[i];
        text += fmt::format("  t{} {}: {} {}x{}x{}", i, tensor.name, name(tensor.type), tensor.size.y,
                            tensor.size.x, tensor.size.z);
        if (tensor.pitch != tensor.size.z) text += fmt::format(", pitch {}", tensor.pitch);
        if (tensor.scale != 1 || tensor.zero_point != 0)
            text += fmt::format(", scale {:.6g}, zero point {}", tensor.scale, tensor.zero_point);
        text += fmt::format("{}{}\n", homes.at(static_cast<std::size_t>(tensor.home)),
                            tensor.starts_filled ? ", starts as zeros" : "");
    }
    text += "Instructions (a move's loops are count by source stride:destination stride)\n";
    for (const Instruction& instruction : network.instructions) {
        text += fmt::format("  {} ({}): {} <- {}: {}\n", instruction.layer, instruction.type,
                            tensor_numbers(instruction.outputs), tensor_numbers(instruction.inputs),
                            std::visit([](const auto& work) { return work_text(work); }, instruction.work));
    }
    return text;
}

}  // namespace vpu::compiler
