#include <elf.h>

#include <algorithm>

#include "models/isa/encoders.h"
#include "models/isa/record_writer.h"
#include "models/isa/traits.h"
#include "sim/compiler/image/sections.h"

namespace vpu::compiler {
namespace {

constexpr std::size_t text_bytes = 256;

struct ChainedArray {
    std::size_t element_bytes = 0;
    Record content{};
};

Record chain_arrays(const std::vector<ChainedArray>& arrays) {
    Record chain;
    for (const ChainedArray& array : arrays) {
        const std::uint64_t data = chain.size() + 4 * sizeof(std::uint64_t);
        const std::uint64_t next = &array == &arrays.back() ? 0 : data + array.content.size();
        const std::uint64_t count = array.content.empty() ? 0 : array.content.size() / array.element_bytes;
        const std::array<std::uint64_t, 4> header{data, next, count, array.element_bytes};
        for (const Bytes part : {bytes_of_array(header), Bytes(array.content)})
            std::ranges::copy(part, std::back_inserter(chain));
    }
    return chain;
}

void put_text(Record& record, std::ptrdiff_t at, std::string_view text) {
    std::ranges::copy(text.substr(0, text_bytes - 1), record.begin() + at);
}

int port_type_code(const Port& port) {
    using enum DataType;
    switch (port.type) {
        case f32: return 2;
        case f16: return 3;
        case u32: return 6;
        case u8: return 8;
        case i64: return 9;
        case i32: return 10;
        case i16: return 11;
        case i8: return 12;
        case bf16: return 19;
        default:
            refuse("'{}' has the type {}, which no input or output can have", port.name, name(port.type));
    }
}

ChainedArray tensor_records(const std::vector<Port>& ports) {
    constexpr std::size_t record_bytes = 384, max_rank = 8;
    constexpr Field element_bits{0, 0, 64}, order{360, 0, 64}, type{368, 0, 32}, rank{372, 0, 32};
    constexpr Field stride_count{376, 0, 32};
    constexpr int strides_byte = 8, dimensions_byte = 72, name_byte = 104;

    ChainedArray array{record_bytes};
    for (const Port& port : ports) {
        if (port.shape.size() > max_rank)
            refuse("'{}' has {} dimensions, and a blob holds {}", port.name, port.shape.size(), max_rank);
        if (port.name.size() >= text_bytes)
            refuse("the name '{}' is longer than the {} bytes that a blob holds", port.name, text_bytes - 1);
        RecordWriter writer(record_bytes, "the record of an input or output");
        std::uint64_t stride_bits = bits(port.type), axes = 0;
        writer.set(element_bits, stride_bits);
        for (std::size_t axis = port.shape.size(); axis-- > 0;) {
            writer.set({static_cast<std::uint16_t>(strides_byte + 8 * axis), 0, 64}, stride_bits);
            writer.set({static_cast<std::uint16_t>(dimensions_byte + 4 * axis), 0, 32}, port.shape[axis]);
            stride_bits *= port.shape[axis];
            axes = axes << 4 | (port.shape.size() - axis);
        }
        writer.set(order, axes);
        writer.set(type, port_type_code(port));
        writer.set(rank, port.shape.size());
        writer.set(stride_count, port.shape.size() + 1);
        Record record = writer.take();
        put_text(record, name_byte, port.name);
        std::ranges::copy(record, std::back_inserter(array.content));
    }
    return array;
}

ChainedArray resource_record(const ManagedProgram& managed) {
    constexpr std::size_t record_bytes = 12;
    constexpr Field cmx_bytes{0, 0, 32}, tiles{10, 0, 8}, barriers{11, 0, 8};
    constexpr std::uint64_t workspace = cmx_workspace_offset(encoded_platform);
    std::uint64_t cmx_end = workspace;
    for (const Task& task : managed.program.tasks) {
        for (const std::vector<Range>* ranges : {&task.reads, &task.writes}) {
            for (const Range& range : *ranges) {
                if (range.place.space == Place::Space::cmx)
                    cmx_end = std::max(cmx_end, range.place.offset + range.bytes);
            }
        }
    }
    RecordWriter record(record_bytes, "the record of resources");
    record.set(cmx_bytes, cmx_end - workspace);
    record.set(tiles, managed.program.tiles);
    record.set(barriers, std::ranges::max(managed.barriers, {}, &VirtualBarrier::physical).physical + 1);
    return {record_bytes, record.take()};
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
    ChainedArray identification{2 * text_bytes, Record(2 * text_bytes)};
    put_text(identification.content, 0, encoded_architecture);
    put_text(identification.content, text_bytes, program.name);
    const ChainedArray inputs = tensor_records(program.inputs), outputs = tensor_records(program.outputs);
    elf.add_section(
        "MetadataSection", SectionType::metadata,
        chain_arrays({identification, resource_record(managed), inputs, outputs, inputs, outputs}));

    const Traits& target = traits(encoded_platform);
    const Bytes code = bytes_of_array(std::span(&target.code_in_blob, 1));
    elf.add_section("meta.PlatformInfo", SectionType::platform,
                    chain_arrays({{sizeof(std::uint64_t), {code.begin(), code.end()}}}));
    constexpr std::uint32_t mapped_inference_note = 0xA000;
    add_version_note(elf, "note.LoaderABIVersion", NT_GNU_ABI_TAG, 1, 2);
    add_version_note(elf, "note.MappedInferenceVersion", mapped_inference_note,
                     target.mapped_inference_version, 4);
    // The loader knows by this text that the blob is for the simulator only.
    elf.add_section(
        "compatibility", SectionType::compatibility,
        bytes_of_array(fmt::format("compiler=vpu-sim;npu={};t={}", number(encoded_platform), program.tiles)));
}

}  // namespace vpu::compiler
