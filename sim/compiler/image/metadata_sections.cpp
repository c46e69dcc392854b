#include <elf.h>

#include <algorithm>

#include "models/isa/traits.h"
#include "sim/compiler/image/sections.h"
#include "sim/input/blob/metadata_records.h"

namespace vpu::compiler {
namespace {

using namespace metadata;

template <typename Element>
void append_array(ElfWriter& elf, ImagePointer section, const std::vector<Element>& array,
                  bool is_last = false) {
    const std::uint64_t data = elf.append(section, {}).offset + sizeof(ArrayHeader);
    const Bytes content = bytes_of_array(array);
    elf.append(section, bytes_of_array(std::array{ArrayHeader{data, is_last ? 0 : data + content.size(),
                                                              array.size(), sizeof(Element)}}));
    elf.append(section, content);
}

FixedText fixed_text(std::string_view text) {
    FixedText fixed{};
    text.copy(fixed.data(), fixed.size() - 1);
    return fixed;
}

std::vector<TensorRecord> tensor_records(const std::vector<Port>& ports) {
    std::vector<TensorRecord> records;
    for (const Port& port : ports) {
        if (port.shape.size() > max_rank)
            refuse("'{}' has {} dimensions, and a blob holds {}", port.name, port.shape.size(), max_rank);
        if (port.name.size() >= sizeof(FixedText))
            refuse("the name '{}' is longer than the {} bytes that a blob holds", port.name,
                   sizeof(FixedText) - 1);
        TensorRecord& record = records.emplace_back();
        record.name = fixed_text(port.name);
        record.type = std::ranges::find(tensor_types, port.type) - tensor_types.begin();
        record.rank = port.shape.size();
        record.stride_count = record.rank + 1;
        std::uint64_t stride_bits = record.element_bits = bits(port.type);
        for (std::size_t axis = record.rank; axis-- > 0; stride_bits *= port.shape[axis]) {
            record.strides_bits.at(axis) = stride_bits;
            record.dimensions.at(axis) = port.shape[axis];
            record.order = record.order << 4 | (record.rank - axis);
        }
    }
    return records;
}

Resources resources_of(const ManagedProgram& managed) {
    constexpr std::uint64_t workspace = cmx_workspace_offset(encoded_platform);
    const int barriers = std::ranges::max(managed.barriers, {}, &VirtualBarrier::physical).physical + 1;
    return {.cmx_bytes = static_cast<std::uint32_t>(managed.cmx_end - workspace),
            .tiles = static_cast<std::uint8_t>(managed.program.tiles),
            .barriers = static_cast<std::uint8_t>(barriers)};
}

void add_version_note(ElfWriter& elf, std::string name, std::uint32_t type, std::uint32_t major,
                      std::uint32_t minor) {
    constexpr std::uint32_t gnu = 0x55'4E47;
    const std::array<std::uint32_t, 8> note{4, 16, type, gnu, 0, major, minor, 0};
    elf.add_section(std::move(name), SectionType::note, bytes_of_array(note));
}

}  // namespace

void add_metadata(ElfWriter& elf, const ManagedProgram& managed) {
    const Program& program = managed.program;
    const Traits& target = traits(managed.platform);
    const ImagePointer section = elf.add_section("MetadataSection", SectionType::metadata);
    append_array<Identification>(elf, section, {{fixed_text(target.architecture), fixed_text(program.name)}});
    append_array<Resources>(elf, section, {resources_of(managed)});
    for (const bool is_repeat : {false, true}) {
        append_array(elf, section, tensor_records(program.inputs));
        append_array(elf, section, tensor_records(program.outputs), is_repeat);
    }

    append_array<std::uint64_t>(elf, elf.add_section("meta.PlatformInfo", SectionType::platform),
                                {target.code_in_blob}, true);
    constexpr std::uint32_t mapped_inference_note = 0xA000;
    add_version_note(elf, "note.LoaderABIVersion", NT_GNU_ABI_TAG, 1, 2);
    add_version_note(elf, "note.MappedInferenceVersion", mapped_inference_note,
                     target.mapped_inference_version, 4);
    const bool is_wide = program.tiles > real_max_tiles || managed.cmx_end > real_cmx_window_bytes;
    // The loader knows by this text that the blob is for the simulator only.
    elf.add_section("compatibility", SectionType::compatibility,
                    bytes_of_array(fmt::format("compiler=vpu-sim;npu={};t={}{}", number(managed.platform),
                                               program.tiles, is_wide ? wide_mark : "")));
}

}  // namespace vpu::compiler
