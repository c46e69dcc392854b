#include "sim/input/blob/elf_file.h"

#include <elf.h>

#include <algorithm>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"

namespace vpu {
namespace {

std::string machine_name(int machine) {
    switch (machine) {
        case EM_386: return "x86";
        case EM_X86_64: return "x86-64";
        case EM_ARM: return "Arm";
        case EM_AARCH64: return "AArch64";
        case EM_RISCV: return "RISC-V";
        default: return fmt::format("machine {}", machine);
    }
}

Elf64_Ehdr read_elf_header(Bytes image) {
    const auto header = read_at<Elf64_Ehdr>(image, 0, "the ELF header");
    if (header.e_machine != EM_NONE) {
        refuse("this is an ELF file for {}, not an NPU blob", machine_name(header.e_machine));
    }
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        header.e_type != ET_REL) {
        refuse("the ELF header is not that of an NPU blob, which is 64-bit, little-endian and relocatable");
    }
    if (header.e_shentsize != sizeof(Elf64_Shdr)) {
        refuse("corrupt: the ELF header gives section headers {} bytes instead of {}", header.e_shentsize,
               sizeof(Elf64_Shdr));
    }
    if (header.e_shstrndx >= header.e_shnum) {
        refuse("corrupt: the ELF header puts the section names in section {} of {}", header.e_shstrndx,
               header.e_shnum);
    }
    return header;
}

bool takes_room_in_file(SectionType type) {
    using enum SectionType;
    return type != null && type != zeroed && type != cmx_descriptors && type != cmx_workspace;
}

}  // namespace

std::string name(SectionType type) {
    using enum SectionType;
    switch (type) {
        case null: return "null";
        case program: return "program";
        case symbols: return "symbols";
        case strings: return "strings";
        case relocations: return "relocations";
        case note: return "note";
        case zeroed: return "zeroed";
        case metadata: return "metadata";
        case profiling: return "profiling";
        case cmx_descriptors: return "CMX descriptors";
        case cmx_workspace: return "CMX workspace";
        case performance: return "performance";
        case platform: return "platform";
        case compiler_hash: return "compiler hash";
        case dma_symbols: return "DMA symbols";
        case compatibility: return "compatibility";
        case host_inference: return "host inference";
    }
    return fmt::format("{:#x}", static_cast<std::uint32_t>(type));
}

bool ElfFile::has_magic(Bytes image) { return as_text(image).starts_with(ELFMAG); }

ElfFile::ElfFile(Bytes image) {
    constexpr std::string_view what = "the ELF section table";
    const Elf64_Ehdr header = read_elf_header(image);
    const Bytes table = slice_array(image, header.e_shoff, header.e_shnum, sizeof(Elf64_Shdr), what);
    const auto entry = [&](std::size_t index) {
        return read_at<Elf64_Shdr>(table, index * sizeof(Elf64_Shdr), what);
    };
    const Elf64_Shdr names_entry = entry(header.e_shstrndx);
    const std::string_view names =
        as_text(slice(image, names_entry.sh_offset, names_entry.sh_size, "the table of section names"));

    end_ = header.e_shoff + table.size();
    std::uint64_t content_bytes = 0;
    sections_.reserve(header.e_shnum);
    for (std::size_t index = 0; index < header.e_shnum; ++index) {
        const Elf64_Shdr raw = entry(index);
        if (raw.sh_name > names.size()) {
            refuse("corrupt: the name of section {} lies outside the table of section names", index);
        }
        ElfSection section{printable_name(names.substr(raw.sh_name)),
                           SectionType{raw.sh_type},
                           raw.sh_flags,
                           raw.sh_size,
                           raw.sh_link,
                           raw.sh_info};
        if (takes_room_in_file(section.type) && section.size > 0) {
            section.content = slice(image, raw.sh_offset, raw.sh_size, "section '" + section.name + "'");
            end_ = std::max(end_, raw.sh_offset + raw.sh_size);
            // Sections that share bytes would let a small file ask for any amount of work and memory.
            content_bytes += section.size;
            if (content_bytes > image.size()) {
                refuse("corrupt: section '{}' or one before it overlaps another", section.name);
            }
        }
        sections_.push_back(std::move(section));
    }
}

const ElfSection* ElfFile::find(SectionType type) const {
    const auto found = std::ranges::find(sections_, type, &ElfSection::type);
    return found == sections_.end() ? nullptr : &*found;
}

const ElfSection& ElfFile::require(SectionType type) const {
    const ElfSection* section = find(type);
    if (section == nullptr) {
        refuse("the ELF image has no {} section, so it is corrupt or not an NPU blob", name(type));
    }
    return *section;
}

}  // namespace vpu
