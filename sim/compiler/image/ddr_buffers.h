#pragma once

#include <optional>

#include "sim/compiler/image/elf_writer.h"
#include "sim/compiler/ir/program.h"

namespace vpu::compiler {

/// The sections of the inputs, outputs, constants and scratch.
class DdrBuffers {
public:
    DdrBuffers(ElfWriter& elf, const Program& program);

    /// Gives a place in DDR, and leaves `at` empty. One in CMX goes into `at` instead.
    std::optional<ImagePointer> resolve(const Place& place, Location& at) const;

private:
    std::vector<ImagePointer> inputs_, outputs_;
    ImagePointer constants_, scratch_;
};

}  // namespace vpu::compiler
