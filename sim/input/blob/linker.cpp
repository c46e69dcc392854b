#include "sim/input/blob/linker.h"

#include <elf.h>

#include <algorithm>

#include "models/isa/rings.h"
#include "models/isa/traits.h"
#include "models/support/error.h"
#include "models/support/limits.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/relocation.h"

namespace vpu {
namespace {

/// The `sh_link` of relocations whose symbols the driver supplies.
constexpr std::uint32_t runtime_symbol_table = SHN_LOOS;
constexpr int entry_symbol_type = STT_LOOS;

template <typename Entry>
std::vector<Entry> entries_of(const ElfSection& table) {
    if (table.size % sizeof(Entry) != 0) {
        refuse("corrupt: section '{}' has {} bytes, which is not a whole number of {}-byte entries",
               table.name, table.size, sizeof(Entry));
    }
    std::vector<Entry> entries(table.size / sizeof(Entry));
    std::ranges::copy(table.content, reinterpret_cast<std::uint8_t*>(entries.data()));
    return entries;
}

std::vector<Symbol> runtime_symbols(Platform platform, int tiles) {
    const Rings rings = fixed_rings(tiles);
    const auto ring = [](const Ring& of) { return Symbol{of.base, of.slots}; };
    // The last three are the first FIFO, the first barrier and the register base: zero for a blob on tile 0.
    return {{cmx_address(platform, 0, cmx_workspace_offset(platform))},
            ring(rings.invariants),
            ring(rings.ranges),
            ring(rings.dma0),
            ring(rings.dma1),
            {},
            {},
            {}};
}

class Linker {
public:
    Linker(const ElfFile& elf, Blob& blob) : sections_(elf.sections()), blob_(blob) {}

    void run() {
        for (const ElfSection& section : sections_) {
            blob_.sections.push_back({section.name, name(section.type), section.size});
        }
        place_everything();
        for (const ElfSection& section : sections_) {
            symbols_.push_back(section.type == SectionType::symbols ? resolve(section)
                                                                    : std::vector<Symbol>{});
        }
        if (blob_.entry == 0) refuse("corrupt: no symbol table has an entry point");
        if (traits(blob_.platform).driver_supplies_symbols)
            runtime_symbols_ = runtime_symbols(blob_.platform, blob_.tiles);
        for (const ElfSection& section : sections_) {
            if (section.type == SectionType::relocations) relocate(section);
        }
    }

private:
    struct Placement {
        std::string name;
        std::uint64_t size;
        Bytes content;
        Address* address;
        bool is_callers = false;
    };

    /// The tensors that a symbol table with these flags lists.
    std::span<BlobTensor> tensors_of(std::uint64_t flags) {
        if ((flags & section_flag::input) != 0) return blob_.inputs;
        if ((flags & section_flag::output) != 0) return blob_.outputs;
        if (blob_.profiling_output) return {&*blob_.profiling_output, 1};
        return {};
    }

    /// Symbol k + 1 is the caller's buffer k.
    void size_callers_buffers(const ElfSection& table) {
        const std::span<BlobTensor> tensors = tensors_of(table.flags);
        const auto symbols = entries_of<Elf64_Sym>(table);
        if (symbols.size() > tensors.size() + 1) {
            refuse("corrupt: section '{}' lists {} buffers, but the metadata describes {}", table.name,
                   symbols.size() - 1, tensors.size());
        }
        for (std::size_t index = 1; index < symbols.size(); ++index) {
            BlobTensor& tensor = tensors[index - 1];
            if (symbols[index].st_size < tensor.bytes) {
                refuse("corrupt: section '{}' gives '{}' {} bytes, but its shape needs {}", table.name,
                       tensor.name, symbols[index].st_size, tensor.bytes);
            }
            tensor.bytes = symbols[index].st_size;
        }
    }

    static void check_buffer_sizes(const std::vector<Placement>& placements) {
        std::uint64_t room = limits::buffer_bytes;
        for (const Placement& item : placements) {
            if (!item.content.empty()) continue;
            if (item.size > room) {
                refuse(
                    "'{}' needs {} bytes, which takes scratch, inputs and outputs past the limit of {} GiB",
                    item.name, item.size, limits::buffer_bytes / limits::gib);
            }
            room -= item.size;
        }
    }

    void place_everything() {
        std::vector<Placement> placements;
        for (std::size_t index = 0; index < sections_.size(); ++index) {
            const ElfSection& section = sections_[index];
            const bool for_caller = (section.flags & section_flag::callers_buffer) != 0;
            if (section.type == SectionType::symbols && for_caller) size_callers_buffers(section);
            if (section.type == SectionType::program ||
                (section.type == SectionType::zeroed && !for_caller)) {
                placements.push_back(
                    {section.name, section.size, section.content, &blob_.sections[index].address});
            }
        }
        for (const auto flag : {section_flag::input, section_flag::output, section_flag::profiling_output}) {
            for (BlobTensor& tensor : tensors_of(flag)) {
                placements.push_back({tensor.name, tensor.bytes, {}, &tensor.address, true});
            }
        }
        // Small things first: whatever 32-bit pointers reach then stays below 4 GiB, however large the
        // weights.
        std::ranges::stable_sort(placements, {}, &Placement::size);
        check_buffer_sizes(placements);
        for (Placement& item : placements) {
            *item.address = item.content.empty()
                                ? blob_.ddr.place_zeroed(std::move(item.name), item.size, item.is_callers)
                                : blob_.ddr.place(std::move(item.name), item.content);
        }
    }

    std::vector<Symbol> resolve(const ElfSection& table) {
        std::vector<Symbol> symbols;
        for (const Elf64_Sym& symbol : entries_of<Elf64_Sym>(table)) {
            if ((table.flags & section_flag::callers_buffer) != 0 && !symbols.empty()) {
                symbols.push_back({tensors_of(table.flags)[symbols.size() - 1].address, symbol.st_size});
                continue;
            }
            if (symbol.st_shndx >= sections_.size() && symbol.st_shndx != SHN_ABS) {
                refuse("corrupt: symbol {} of section '{}' belongs to section {} of {}", symbols.size(),
                       table.name, symbol.st_shndx, sections_.size());
            }
            symbols.push_back({address_of(symbol), symbol.st_size});
            if (ELF64_ST_TYPE(symbol.st_info) == entry_symbol_type) set_entry(symbols.back().value, table);
        }
        return symbols;
    }

    [[nodiscard]] Address address_of(const Elf64_Sym& symbol) const {
        if (symbol.st_shndx == SHN_ABS) return symbol.st_value;
        // Symbols in CMX are absolute, unless an older compiler has left them to the driver.
        const SectionType type = sections_[symbol.st_shndx].type;
        if (symbol.st_value == 0 && type == SectionType::cmx_descriptors)
            return cmx_address(blob_.platform, 0, cmx_descriptors_offset);
        if (symbol.st_value == 0 && type == SectionType::cmx_workspace)
            return cmx_address(blob_.platform, 0, cmx_workspace_offset(blob_.platform));
        return blob_.sections[symbol.st_shndx].address + symbol.st_value;
    }

    void set_entry(Address entry, const ElfSection& table) {
        const DdrImage::Region* region = blob_.ddr.find(entry, 1);
        if (region == nullptr || !region->constant) {
            refuse("corrupt: the entry point in section '{}' lies outside the program", table.name);
        }
        blob_.entry = entry;
    }

    [[nodiscard]] const std::vector<Symbol>& symbols_for(const ElfSection& table) const {
        if (table.link == runtime_symbol_table && !runtime_symbols_.empty()) return runtime_symbols_;
        if (table.link >= sections_.size() || sections_[table.link].type != SectionType::symbols) {
            refuse("corrupt: section '{}' takes its symbols from section {}, which is not a symbol table",
                   table.name, table.link);
        }
        return symbols_[table.link];
    }

    void relocate(const ElfSection& table) {
        if (table.size == 0) return;
        if (table.info >= sections_.size() || sections_[table.info].type != SectionType::program) {
            refuse("corrupt: section '{}' relocates section {}, which is not part of the program", table.name,
                   table.info);
        }
        const BlobSection& target = blob_.sections[table.info];
        const std::span<std::uint8_t> content = blob_.ddr.write(target.address, target.bytes, target.name);
        const std::vector<Symbol>& symbols = symbols_for(table);
        for (const Elf64_Rela& entry : entries_of<Elf64_Rela>(table)) {
            try {
                const std::size_t symbol = ELF64_R_SYM(entry.r_info);
                if (symbol >= symbols.size()) {
                    refuse("corrupt: a relocation uses symbol {} of {}", symbol, symbols.size());
                }
                apply_relocation(content, entry.r_offset, ELF64_R_TYPE(entry.r_info), symbols[symbol],
                                 entry.r_addend);
            } catch (const BadInput& error) {
                refuse("{} (offset {:#x} of section '{}')", error.what(), entry.r_offset, target.name);
            }
        }
    }

    const std::vector<ElfSection>& sections_;
    Blob& blob_;
    std::vector<std::vector<Symbol>> symbols_;  ///< by section
    std::vector<Symbol> runtime_symbols_;
};

}  // namespace

void link(const ElfFile& elf, Blob& blob) { Linker(elf, blob).run(); }

}  // namespace vpu
