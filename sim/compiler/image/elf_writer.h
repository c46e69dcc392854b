#pragma once

#include <deque>
#include <map>

#include "models/isa/field.h"
#include "sim/input/blob/elf_file.h"

namespace vpu::compiler {

/// An address in DDR, which only the loader knows: a symbol of a table, and an offset from it.
struct ImagePointer {
    std::uint32_t table = 0, symbol = 0;
    std::uint64_t offset = 0;

    ImagePointer operator+(std::uint64_t bytes) const { return {table, symbol, offset + bytes}; }
};

template <typename Values>
Bytes bytes_of_array(const Values& values) {
    return {reinterpret_cast<const std::uint8_t*>(std::data(values)), std::size(values) * sizeof values[0]};
}

/// A relocatable ELF image, in whose main symbol table symbol N is the start of section N.
class ElfWriter {
public:
    ElfWriter();

    ImagePointer add_section(std::string name, SectionType type, Bytes content = {});
    /// The content is not copied, and must outlive the writer.
    ImagePointer add_borrowed(std::string name, Bytes content);
    ImagePointer add_zeroed(std::string name, std::uint64_t bytes);
    /// A symbol table of inputs or outputs. Returns the start of each.
    std::vector<ImagePointer> add_callers_buffers(std::string name, std::uint64_t flag,
                                                  const std::vector<std::uint64_t>& sizes);

    /// Returns where the bytes now are.
    ImagePointer append(ImagePointer section, Bytes bytes, std::size_t alignment = 1);
    /// Has the loader write `target` into a field of the record.
    void relocate(ImagePointer record, const Field& field, ImagePointer target);
    void set_entry(ImagePointer section);

    [[nodiscard]] std::string bytes() const;

private:
    struct Section {
        std::string name;
        SectionType type = SectionType::null;
        std::vector<std::uint8_t> owned{};
        Bytes borrowed{};
        std::uint64_t zeroed_bytes = 0, flags = 0;
        std::uint32_t link = 0, info = 0;

        [[nodiscard]] Bytes content() const { return borrowed.empty() ? Bytes(owned) : borrowed; }
    };

    ImagePointer add(Section section);

    std::deque<Section> sections_;
    std::map<std::pair<std::uint32_t, std::uint32_t>, ImagePointer> relocations_;  ///< by target and table
};

}  // namespace vpu::compiler
