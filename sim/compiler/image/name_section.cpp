#include <flatbuffers/flatbuffers.h>
#include <fmt/core.h>

#include "sim/compiler/image/sections.h"

namespace vpu::compiler {
namespace {

using NameTable = flatbuffers::Offset<flatbuffers::Table>;

flatbuffers::voffset_t schema_field(int number) {
    return flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(number));
}

NameTable add_name(flatbuffers::FlatBufferBuilder& builder, const Task& task, Engine queue) {
    constexpr int name = 0, dma_port = 6, dma_channel = 7, dpu_tile = 2, dpu_variants = 4;
    constexpr int shave_core = 8, shave_tile = 9;
    const auto text = builder.CreateString(fmt::format("{}?t_{}", task.layer, task.type));
    const flatbuffers::uoffset_t start = builder.StartTable();
    builder.AddOffset(schema_field(name), text);
    if (const auto* dpu = std::get_if<DpuTask>(&task.work)) {
        builder.AddElement<std::uint16_t>(schema_field(dpu_tile), queue.unit, 0);
        builder.AddElement<std::uint16_t>(schema_field(dpu_variants), dpu->variants.size(), 0);
    } else if (queue.kind == EngineKind::dma) {
        builder.AddElement<std::uint16_t>(schema_field(dma_port), queue.unit, 0);
        builder.AddElement<std::uint8_t>(schema_field(dma_channel), queue.lane, 0);
    } else {
        builder.AddElement<std::uint32_t>(schema_field(shave_core), queue.lane, 0);
        builder.AddElement<std::uint32_t>(schema_field(shave_tile), queue.unit, 0);
    }
    return builder.EndTable(start);
}

}  // namespace

void add_task_names(ElfWriter& elf, const ManagedProgram& managed) {
    flatbuffers::FlatBufferBuilder builder;
    std::array<std::vector<NameTable>, 3> names;  // by `EngineKind`, which is the schema's order too
    for (const WorkList& list : managed.lists) {
        for (const ListEntry& entry : list.entries) {
            if (const auto* run = std::get_if<RunTask>(&entry.action)) {
                names.at(static_cast<std::size_t>(list.queue.kind))
                    .push_back(add_name(builder, managed.program.tasks[run->task], list.queue));
            }
        }
    }
    const std::array tables{builder.CreateVector(names[0]), builder.CreateVector(names[1]),
                            builder.CreateVector(names[2])};

    constexpr int major_version = 0, minor_version = 1, first_table = 4;
    const flatbuffers::uoffset_t start = builder.StartTable();
    builder.AddElement<std::uint32_t>(schema_field(major_version), 2, 0);
    builder.AddElement<std::uint32_t>(schema_field(minor_version), 3, 0);
    for (int kind = 0; kind < std::ssize(tables); ++kind)
        builder.AddOffset(schema_field(first_table + kind), tables.at(kind));
    builder.Finish(NameTable(builder.EndTable(start)));

    constexpr std::uint32_t encoding = 1;
    const std::array<std::uint32_t, 2> header{encoding, builder.GetSize()};
    elf.append(elf.add_section(".profiling", SectionType::profiling, bytes_of_array(header)),
               {builder.GetBufferPointer(), builder.GetSize()});
}

}  // namespace vpu::compiler
