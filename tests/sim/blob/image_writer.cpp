#include "image_writer.h"

#include <flatbuffers/flatbuffers.h>

namespace vpu::test {
namespace {

using U32 = std::uint32_t;
using U64 = std::uint64_t;

/// Each array has one element, or none if it is empty.
std::string chain_of(const std::vector<std::string>& arrays) {
    std::string chain;
    for (const std::string& array : arrays) {
        const U64 data = chain.size() + 32;
        const U64 next = &array == &arrays.back() ? 0 : data + array.size();
        chain += pack(data, next, U64{array.empty() ? 0U : 1U}, U64{array.size()}) + array;
    }
    return chain;
}

/// 1x3x2x4 of f16, with the channels innermost.
std::string tensor_record(const std::string& name) {
    return padded(pack(U64{16}, U64{384}, U64{16}, U64{192}, U64{48}), 72) + padded(pack(1, 3, 2, 4), 32) +
           padded(name, 256) + pack(U64{0x1342}, 3, 4, 5, 0);
}

std::string node_record(const std::string& name, const std::string& node_name) {
    return padded(padded("alias", 256) + name, 8256) + padded(node_name, 512) + pack(4, 4, 2, 0);
}

std::string metadata_of(const TestImage& image) {
    const std::string input = tensor_record("Parameter_1");
    const std::string output = tensor_record("Add_7.0");
    return chain_of({padded("NPU", 256) + padded(image.network, 256),
                     padded(pack(U32{1 << 20}), 10) + pack(image.tiles, '\0'), input, output, input, output,
                     "", "", node_record("image", "image"), node_record("scores", "scores/sink_port_0")});
}

std::string symbol(U32 section, U64 size, unsigned char type = STT_SECTION) {
    return pack(Elf64_Sym{.st_info = type, .st_shndx = static_cast<Elf64_Section>(section), .st_size = size});
}

std::string version_note(U32 type, U32 major) { return pack(4, 16, type, 0, 0, major, 2, 3); }

std::string elf_of(std::vector<TestImage::Section> sections) {
    for (const auto& section : sections) sections[1].content += section.name + '\0';
    const U64 start = sizeof(Elf64_Ehdr) + sections.size() * sizeof(Elf64_Shdr);
    std::string table;
    std::string contents;
    U32 name = 0;
    for (const auto& section : sections) {
        table +=
            pack(Elf64_Shdr{name, static_cast<U32>(section.type), section.flags, 0, start + contents.size(),
                            section.content.size() + section.zeroed_bytes, section.link, section.info});
        name += section.name.size() + 1;
        contents += section.content;
    }
    const Elf64_Ehdr header{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
                            .e_type = ET_REL,
                            .e_shoff = sizeof(Elf64_Ehdr),
                            .e_shentsize = sizeof(Elf64_Shdr),
                            .e_shnum = static_cast<Elf64_Half>(sections.size()),
                            .e_shstrndx = 1};
    return pack(header) + table + contents;
}

}  // namespace

void TestImage::relocate(U64 offset, U32 type, U32 symbol, std::int64_t addend, U32 table) {
    more_sections.push_back(
        {"rela", SectionType::relocations, pack(offset, type, symbol, addend), 0, table, program});
}

std::string TestImage::bytes() const {
    using Type = SectionType;
    const std::string none = symbol(0, 0, STT_NOTYPE);
    std::vector<Section> sections{
        {"", Type::null},
        {"names", Type::strings},
        {"program", Type::program, code},
        {"weights", Type::program, std::string(128, 'w')},
        {.name = "scratch", .type = Type::zeroed, .zeroed_bytes = scratch_bytes},
        {"symbols", Type::symbols,
         none + symbol(program, 0, STT_LOOS) + symbol(weights, 0) + symbol(scratch, 0)},
        {"inputs", Type::symbols, none + symbol(0, input_bytes), section_flag::input},
        {"outputs", Type::symbols, none + symbol(0, 48), section_flag::output},
        {"metadata", Type::metadata, metadata_of(*this)},
        {"platform", Type::platform, chain_of({pack(platform)})},
        {"abi", Type::note, version_note(NT_GNU_ABI_TAG, abi_major)},
        {"mi", Type::note, version_note(0xA000, mapped_inference_major)}};
    sections.insert(sections.end(), more_sections.begin(), more_sections.end());
    return elf_of(sections);
}

TestImage::Section profiling_section(U32 major_version) {
    using Table = flatbuffers::Offset<flatbuffers::Table>;
    using flatbuffers::FieldIndexToOffset;
    flatbuffers::FlatBufferBuilder builder;
    const auto task = [&](const char* name, const std::vector<std::pair<int, U32>>& fields) {
        const auto text = builder.CreateString(name);
        const auto start = builder.StartTable();
        builder.AddOffset(FieldIndexToOffset(0), text);
        for (const auto& [field, value] : fields) builder.AddElement(FieldIndexToOffset(field), value);
        return Table(builder.EndTable(start));
    };
    const auto dma =
        builder.CreateVector(std::vector{task("begin?", {{5, 1}}), task("copy", {{6, 1}, {7, 1}})});
    const auto dpu = builder.CreateVector(std::vector{task("a/t_b?c?t_MatMul/as_fc/cluster_1", {{2, 1}})});
    const auto shave = builder.CreateVector(std::vector{task("soft?tile_0/t_Softmax", {{8, 1}, {9, 2}})});
    const auto start = builder.StartTable();
    builder.AddElement(FieldIndexToOffset(0), major_version);
    builder.AddOffset(FieldIndexToOffset(4), dma);
    builder.AddOffset(FieldIndexToOffset(5), dpu);
    builder.AddOffset(FieldIndexToOffset(6), shave);
    builder.Finish(Table(builder.EndTable(start)));
    return {"profiling", SectionType::profiling,
            pack(1, builder.GetSize()) +
                std::string(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize())};
}

}  // namespace vpu::test
