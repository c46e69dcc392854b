#include "sim/compiler/image/image_level.h"

#include <elf.h>
#include <fmt/core.h>

#include "sim/compiler/image/sections.h"

namespace vpu::compiler {

std::string write_image(const ManagedProgram& managed) {
    ElfWriter elf;
    std::vector<StoredList> stored(managed.lists.size());
    add_metadata(elf, managed);
    add_task_names(elf, managed);
    const DdrBuffers buffers(elf, managed.program);
    add_compute_lists(elf, managed, buffers, stored);
    add_transfer_lists(elf, managed, buffers, stored);
    add_inference(elf, managed, stored);
    return elf.bytes();
}

std::string dump_image(const ManagedProgram& managed) {
    const std::string image = write_image(managed);
    const ElfFile elf(bytes_of_array(image));
    std::string text = fmt::format("ELF image of {} bytes, for the simulator only\n", image.size());
    for (const ElfSection& section : elf.sections()) {
        if (section.type == SectionType::null) continue;
        text += fmt::format("  {:<44} {:<13} {:>10} bytes", section.name, name(section.type), section.size);
        if (section.type == SectionType::relocations)
            text += fmt::format(", {} addresses", section.size / sizeof(Elf64_Rela));
        text += '\n';
    }
    return text;
}

}  // namespace vpu::compiler
