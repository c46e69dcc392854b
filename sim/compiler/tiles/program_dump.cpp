#include <fmt/core.h>

#include "sim/compiler/tiles/tile_level.h"

namespace vpu::compiler {
namespace {

std::string ranges_text(const std::vector<Range>& ranges) {
    static constexpr std::array spaces{"cmx", "constants", "scratch", "input", "output"};
    std::string text;
    for (const auto& [place, bytes] : ranges) {
        text += fmt::format(" {}", spaces.at(static_cast<std::size_t>(place.space)));
        for (int tile = 0; place.space == Place::Space::cmx && place.index >> tile != 0; ++tile) {
            if ((place.index >> tile & 1) != 0) text += std::to_string(tile);
        }
        if (place.space >= Place::Space::input) text += std::to_string(place.index);
        text += fmt::format("@{:#x}+{}", place.offset, bytes);
    }
    return text;
}

std::string task_text(const DmaTask& dma) {
    const DmaDescriptor& descriptor = dma.descriptor;
    const bool strided = !descriptor.source.is_contiguous() || !descriptor.destination.is_contiguous();
    return fmt::format("dma{} {} {} bytes{}", dma.port, descriptor.fills ? "fill" : "copy",
                       descriptor.destination.bytes(),
                       strided                                    ? " strided"
                       : descriptor.codec == DmaCodec::decompress ? " expanded"
                                                                  : "");
}

std::string task_text(const DpuTask& dpu) {
    std::string text = fmt::format("dpu{} {}", dpu.tile, name(dpu.invariant.operation));
    for (const DpuVariant& variant : dpu.variants)
        text += fmt::format(" {}x{}x{}", variant.output.size.y, variant.output.size.x, variant.output.size.z);
    return fmt::format("{} {}", text, name(dpu.variants.front().mode));
}

std::string task_text(const KernelTask& kernel) {
    const auto& sizes = kernel.tensors.back().sizes;
    return fmt::format("shave{}.{} {} {}x{}x{}", kernel.tile, kernel.core, kernel.kernel, sizes[2], sizes[1],
                       sizes[0]);
}

}  // namespace

std::string dump(const Program& program) {
    std::string text =
        fmt::format("program {}: {} tiles, {} tasks, {} bytes of constants, {} of scratch\n", program.name,
                    program.tiles, program.tasks.size(), program.constants.size(), program.scratch_bytes);
    int stage = -1;
    for (const Task& task : program.tasks) {
        if (task.stage != stage)
            text += fmt::format("stage {}: {} ({})\n", task.stage, task.layer, task.type);
        stage = task.stage;
        text += fmt::format("  {}:{} ->{}\n",
                            std::visit([](const auto& work) { return task_text(work); }, task.work),
                            ranges_text(task.reads), ranges_text(task.writes));
    }
    return text;
}

}  // namespace vpu::compiler
