#include "sim/compiler/image/elf_writer.h"

#include <elf.h>

#include <array>

namespace vpu::compiler {
namespace {

constexpr std::uint32_t names_section = 1, symbols_section = 2;
constexpr std::size_t section_alignment = 64;

std::uint64_t flags_of_type(SectionType type) {
    if (type == SectionType::program) return SHF_ALLOC;
    return type == SectionType::zeroed ? SHF_ALLOC | SHF_WRITE : 0;
}

std::uint64_t entry_bytes_of_type(SectionType type) {
    if (type == SectionType::symbols) return sizeof(Elf64_Sym);
    return type == SectionType::relocations ? sizeof(Elf64_Rela) : 0;
}

}  // namespace

ElfWriter::ElfWriter() {
    sections_ = {{""}, {".strtab", SectionType::strings}, {"symtab", SectionType::symbols}};
    sections_[symbols_section].link = names_section;
    sections_[symbols_section].owned.resize(sections_.size() * sizeof(Elf64_Sym));
}

ImagePointer ElfWriter::add(Section section) {
    const auto index = static_cast<std::uint16_t>(sections_.size());
    sections_.push_back(std::move(section));
    const std::array symbol{Elf64_Sym{.st_info = STT_SECTION, .st_shndx = index}};
    append({symbols_section, symbols_section}, bytes_of_array(symbol));
    return {symbols_section, index};
}

ImagePointer ElfWriter::add_section(std::string name, SectionType type, Bytes content) {
    return add({std::move(name), type, {content.begin(), content.end()}});
}

ImagePointer ElfWriter::add_borrowed(std::string name, Bytes content) {
    return add({.name = std::move(name), .type = SectionType::program, .borrowed = content});
}

ImagePointer ElfWriter::add_zeroed(std::string name, std::uint64_t bytes) {
    return add({.name = std::move(name), .type = SectionType::zeroed, .zeroed_bytes = bytes});
}

std::vector<ImagePointer> ElfWriter::add_callers_buffers(std::string name, std::uint64_t flag,
                                                         const std::vector<std::uint64_t>& sizes) {
    const ImagePointer table =
        add({.name = std::move(name), .type = SectionType::symbols, .flags = flag, .link = names_section});
    std::vector<Elf64_Sym> symbols(1);
    std::vector<ImagePointer> buffers;
    for (const std::uint64_t size : sizes) {
        buffers.push_back({table.symbol, static_cast<std::uint32_t>(symbols.size())});
        symbols.push_back({.st_size = size});
    }
    append(table, bytes_of_array(symbols));
    return buffers;
}

ImagePointer ElfWriter::append(ImagePointer section, Bytes bytes, std::size_t alignment) {
    std::vector<std::uint8_t>& content = sections_[section.symbol].owned;
    content.resize(align_up(content.size(), alignment));
    section.offset = content.size();
    content.insert(content.end(), bytes.begin(), bytes.end());
    return section;
}

void ElfWriter::relocate(ImagePointer record, const Field& field, ImagePointer target) {
    constexpr std::uint32_t set_64 = 0, set_32 = 4;
    const auto [table, is_new] = relocations_.try_emplace({record.symbol, target.table});
    if (is_new) {
        table->second =
            add({.name = "rela." + sections_[record.symbol].name + "." + sections_[target.table].name,
                 .type = SectionType::relocations,
                 .flags = SHF_INFO_LINK | sections_[target.table].flags,
                 .link = target.table,
                 .info = record.symbol});
    }
    const std::array entry{Elf64_Rela{record.offset + field.byte,
                                      ELF64_R_INFO(target.symbol, field.width > 32 ? set_64 : set_32),
                                      static_cast<Elf64_Sxword>(target.offset)}};
    append(table->second, bytes_of_array(entry));
}

void ElfWriter::set_entry(ImagePointer section) {
    sections_[symbols_section].owned.at(section.symbol * sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_info)) =
        STT_LOOS;
}

std::string ElfWriter::bytes() const {
    std::string names;
    for (const Section& section : sections_) names.append(section.name).push_back('\0');
    const auto content_of = [&](std::size_t index) {
        return index == names_section ? bytes_of_array(names) : sections_[index].content();
    };

    std::vector<Elf64_Shdr> headers(sections_.size());
    std::uint64_t end = sizeof(Elf64_Ehdr) + headers.size() * sizeof(Elf64_Shdr);
    for (std::size_t index = 1; index < sections_.size(); ++index) {
        const Section& section = sections_[index];
        headers[index] = {.sh_name = static_cast<Elf64_Word>(headers[index - 1].sh_name +
                                                             sections_[index - 1].name.size() + 1),
                          .sh_type = static_cast<Elf64_Word>(section.type),
                          .sh_flags = section.flags | flags_of_type(section.type),
                          .sh_offset = align_up(end, section_alignment),
                          .sh_size = content_of(index).size() + section.zeroed_bytes,
                          .sh_link = section.link,
                          .sh_info = section.info,
                          .sh_addralign = section_alignment,
                          .sh_entsize = entry_bytes_of_type(section.type)};
        end = headers[index].sh_offset + content_of(index).size();
    }
    const std::array header{
        Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_REL,
                   .e_version = EV_CURRENT,
                   .e_shoff = sizeof(Elf64_Ehdr),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = static_cast<Elf64_Half>(headers.size()),
                   .e_shstrndx = names_section}};

    std::string image;
    image.reserve(end);
    const auto put = [&](std::uint64_t offset, Bytes bytes) {
        image.resize(offset);
        image.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    };
    put(0, bytes_of_array(header));
    put(sizeof(Elf64_Ehdr), bytes_of_array(headers));
    for (std::size_t index = 1; index < sections_.size(); ++index)
        put(headers[index].sh_offset, content_of(index));
    return image;
}

}  // namespace vpu::compiler
