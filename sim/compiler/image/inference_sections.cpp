#include "models/isa/encoders.h"
#include "models/isa/inference_layout.h"
#include "models/isa/record_writer.h"
#include "models/isa/traits.h"
#include "sim/compiler/image/sections.h"

namespace vpu::compiler {
namespace {

ImagePointer add_work_item_table(ElfWriter& elf, const ManagedProgram& schedule,
                                 const std::vector<StoredList>& stored) {
    static constexpr std::array type_by_kind{1, 0, 2};
    const ImagePointer table = elf.add_section("program.workItem", SectionType::program);
    for (const int index : schedule.work_items) {
        const WorkList& list = schedule.lists[index];
        const bool is_dma = list.queue.kind == EngineKind::dma;
        RecordWriter item(work_item::bytes, "a work item");
        item.set(work_item::type, type_by_kind.at(static_cast<std::size_t>(list.queue.kind)));
        item.set(work_item::unit, list.queue.unit);
        is_dma ? item.set(work_item::sub_unit, list.queue.lane)
               : item.set(work_item::pointer, head_offset(list));
        const ImagePointer record = elf.append(table, item.take());
        if (is_dma) elf.relocate(record, work_item::pointer, stored[index].start);
    }
    return table;
}

ImagePointer add_barrier_table(ElfWriter& elf, const std::vector<VirtualBarrier>& barriers) {
    const ImagePointer table = elf.add_section("program.managedBarrier", SectionType::program);
    for (const VirtualBarrier& barrier : barriers) {
        RecordWriter row(barrier_row::managed_bytes, "a row of the barrier table");
        row.set(barrier_row::next_use, barrier.next_use);
        row.set(barrier_row::producers, barrier.producers);
        row.set(barrier_row::consumers, barrier.consumers);
        row.set(barrier_row::physical, barrier.physical);
        row.set(barrier_row::first_item, barrier.first_item);
        row.set(barrier_row::item_count, barrier.item_count);
        elf.append(table, row.take());
    }
    return table;
}

std::vector<std::uint32_t> first_uses(const std::vector<VirtualBarrier>& barriers) {
    std::vector<std::uint32_t> uses;
    BarrierMask seen;
    for (std::uint32_t use = 0; use < barriers.size(); ++use) {
        if (!seen.has(barriers[use].physical)) uses.push_back(use);
        seen.add(barriers[use].physical);
    }
    return uses;
}

}  // namespace

void add_inference(ElfWriter& elf, const ManagedProgram& schedule, const std::vector<StoredList>& stored) {
    const std::vector<std::uint32_t> initial = first_uses(schedule.barriers);
    RecordWriter header(managed::bytes, "the managed inference");
    header.set(managed::final_barrier, schedule.final_barrier);
    header.set(managed::work_items.count, schedule.work_items.size());
    header.set(managed::barriers.count, schedule.barriers.size());
    header.set(managed::initial_barriers.count, initial.size());
    header.set(managed::mode,
               schedule.style == Management::full ? managed::full_mode : managed::partial_mode);
    header.set(managed::bootstrap_items, schedule.bootstrap_items);

    const ImagePointer record =
        elf.add_section("program.managed_inference", SectionType::program, header.take());
    elf.relocate(record, managed::work_items.address, add_work_item_table(elf, schedule, stored));
    elf.relocate(record, managed::barriers.address, add_barrier_table(elf, schedule.barriers));
    elf.relocate(record, managed::initial_barriers.address,
                 elf.add_section("program.bootstrap", SectionType::program, bytes_of_array(initial)));

    if (traits(schedule.platform).enters_at_managed_inference) return elf.set_entry(record);
    const ImagePointer entry =
        elf.add_section("program.mapped_inference", SectionType::program, Record(encoded_mapped::bytes));
    elf.relocate(entry, encoded_mapped::managed_inference, record);
    elf.set_entry(entry);
}

}  // namespace vpu::compiler
