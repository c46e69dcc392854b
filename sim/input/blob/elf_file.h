#pragma once

#include <string>
#include <vector>

#include "models/support/units.h"

namespace vpu {

enum class SectionType : std::uint32_t {
    null = 0,
    program = 1,
    symbols = 2,
    strings = 3,
    relocations = 4,
    note = 7,
    zeroed = 8,
    metadata = 0x8AAA'AAAA,
    profiling,
    cmx_descriptors,
    cmx_workspace,
    performance,
    platform,
    compiler_hash,
    dma_symbols,
    compatibility,
    host_inference,
};

std::string name(SectionType type);

/// Flags of a symbol table that lists the caller's buffers, and of the sections that stand for them.
namespace section_flag {
constexpr std::uint64_t input = 0x20'0000;
constexpr std::uint64_t output = 0x40'0000;
constexpr std::uint64_t profiling_output = 0x80'0000;
constexpr std::uint64_t callers_buffer = input | output | profiling_output;
}  // namespace section_flag

struct ElfSection {
    std::string name;
    SectionType type = SectionType::null;
    std::uint64_t flags = 0;
    std::uint64_t size = 0;
    std::uint32_t link = 0;
    std::uint32_t info = 0;
    Bytes content;  ///< empty for the types that take no room in the file
};

/// The sections of an NPU ELF image. Each lies inside the image, and together they are no larger than it.
class ElfFile {
public:
    static bool has_magic(Bytes image);

    explicit ElfFile(Bytes image);

    [[nodiscard]] const std::vector<ElfSection>& sections() const { return sections_; }
    /// Where the last section ends; padding or a checksum may follow.
    [[nodiscard]] std::uint64_t end() const { return end_; }

    /// Names differ between generations, so sections are found by type. Null if there is none.
    [[nodiscard]] const ElfSection* find(SectionType type) const;
    [[nodiscard]] const ElfSection& require(SectionType type) const;

private:
    std::vector<ElfSection> sections_;
    std::uint64_t end_ = 0;
};

}  // namespace vpu
