#include "sim/compiler/image/ddr_buffers.h"

#include <algorithm>

#include "sim/compiler/ir/graph.h"

namespace vpu::compiler {
namespace {

std::vector<std::uint64_t> sizes_of_ports(const std::vector<Port>& ports) {
    std::vector<std::uint64_t> sizes(ports.size());
    std::ranges::transform(ports, sizes.begin(),
                           [](const Port& port) { return elements(port.shape) * bits(port.type) / 8; });
    return sizes;
}

}  // namespace

DdrBuffers::DdrBuffers(ElfWriter& elf, const Program& program)
    : inputs_(elf.add_callers_buffers("symtab.input", section_flag::input, sizes_of_ports(program.inputs))),
      outputs_(
          elf.add_callers_buffers("symtab.output", section_flag::output, sizes_of_ports(program.outputs))) {
    if (!program.constants.empty())
        constants_ = elf.add_borrowed("buffer.Constant.0.constant", program.constants);
    if (program.scratch_bytes > 0) scratch_ = elf.add_zeroed("buffer.DDR.0", program.scratch_bytes);
}

std::optional<ImagePointer> DdrBuffers::resolve(const Place& place, Location& at) const {
    at = {};
    switch (place.space) {
        case Place::Space::constants: return constants_ + place.offset;
        case Place::Space::scratch: return scratch_ + place.offset;
        case Place::Space::input: return inputs_.at(place.index) + place.offset;
        case Place::Space::output: return outputs_.at(place.index) + place.offset;
        case Place::Space::cmx: break;
    }
    at = {Memory::cmx, static_cast<TileMask>(place.index), place.offset};
    return std::nullopt;
}

}  // namespace vpu::compiler
