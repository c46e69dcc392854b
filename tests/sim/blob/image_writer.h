#pragma once

#include <elf.h>

#include <string>
#include <vector>

#include "models/support/error.h"
#include "sim/input/blob/blob.h"
#include "sim/input/blob/elf_file.h"

namespace vpu::test {

/// The values' bytes, one after another.
template <typename... Values>
std::string pack(const Values&... values) {
    return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

inline std::string padded(std::string bytes, std::size_t size) {
    bytes.resize(size);
    return bytes;
}

/// A small blob with one input and one output. Tests change what they are about, then ask for the bytes.
struct TestImage {
    struct Section {
        std::string name;
        SectionType type;
        std::string content;
        std::uint64_t flags = 0;
        std::uint32_t link = 0, info = 0;
        std::uint64_t zeroed_bytes = 0;
    };

    /// Section numbers, and the symbols of the main table.
    static constexpr std::uint32_t program = 2, weights = 3, scratch = 4, symbols = 5, input_symbols = 6;
    static constexpr std::uint32_t weights_symbol = 2, scratch_symbol = 3;

    std::string network = "net";
    std::uint64_t platform = 4;
    std::uint8_t tiles = 2;
    std::uint32_t abi_major = 1, mapped_inference_major = 11;
    std::string code = std::string(64, '\0');
    std::uint64_t scratch_bytes = 256;
    std::uint64_t input_bytes = 48;
    std::vector<Section> more_sections;

    void relocate(std::uint64_t offset, std::uint32_t type, std::uint32_t symbol, std::int64_t addend,
                  std::uint32_t table = symbols);
    [[nodiscard]] std::string bytes() const;
};

inline Blob load(const std::string& bytes, std::optional<int> choice = std::nullopt) {
    return load_blob({bytes.begin(), bytes.end()}, "file", choice);
}

/// Empty if the bytes load.
inline std::string refusal(const std::string& bytes, std::optional<int> choice = std::nullopt) {
    try {
        load(bytes, choice);
        return "";
    } catch (const BadInput& error) {
        return error.what();
    }
}

/// A profiling section with two DMA entries, of which the first only begins a timing, a DPU and a SHAVE
/// entry.
TestImage::Section profiling_section(std::uint32_t major_version = 2);

}  // namespace vpu::test
