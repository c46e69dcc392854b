#include "models/isa/inference.h"

#include <algorithm>

#include "models/isa/dma_descriptor.h"
#include "models/isa/dpu_descriptor.h"
#include "models/isa/inference_layout.h"
#include "models/support/error.h"
#include "models/support/limits.h"

namespace vpu {
namespace {

Bytes read_record(const DdrReader& read, Address address, std::size_t bytes, std::string_view what) {
    const Bytes record = read(address, bytes);
    if (record.size() != bytes) refuse("the {} at {:#x} ({} bytes) is outside memory", what, address, bytes);
    return record;
}

/// Scratch takes no room in the file, so a table there could be of any length. No real one starts like it.
bool is_blank(Bytes table) {
    constexpr std::size_t sample_bytes = 4096;
    return table.size() >= sample_bytes && std::ranges::count(table.first(sample_bytes), 0) == sample_bytes;
}

DescriptorArray read_array(const DdrReader& read, Bytes header, const ReferenceFields& reference,
                           std::size_t element_bytes, std::string_view what) {
    DescriptorArray array{reference.address.wide(header), reference.count.wide(header), element_bytes};
    if (array.count > limits::tasks)
        refuse("the {} has {} entries, past the limit of {}", what, array.count, limits::tasks);
    if (array.count > 0) array.content = read_record(read, array.address, array.count * element_bytes, what);
    if (is_blank(array.content)) refuse("the {} at {:#x} starts with nothing but zeros", what, array.address);
    return array;
}

std::vector<VirtualBarrier> decode_barriers(const DescriptorArray& rows) {
    using namespace barrier_row;
    std::vector<VirtualBarrier> barriers(rows.count);
    for (std::size_t i = 0; i < rows.count; ++i) {
        const Bytes row = rows[i];
        VirtualBarrier& barrier = barriers[i];
        barrier = {physical(row), producers(row), consumers(row), next_use.word(row)};
        if (barrier.next_use != no_barrier && (barrier.next_use <= i || barrier.next_use >= rows.count)) {
            refuse("virtual barrier {} names {} as its next use, which is no later barrier", i,
                   barrier.next_use);
        }
        if (row.size() == bytes_4000) {
            barrier.first_item = first_item.word(row);
            barrier.item_count = item_count.word(row);
        }
    }
    return barriers;
}

MappedInference read_inference_3720(Address entry, const DdrReader& read) {
    using namespace mapped_3720;
    constexpr Platform platform = Platform::npu3720;
    const Bytes header = read_record(read, entry, bytes, "mapped inference");
    MappedInference inference{
        .barriers =
            decode_barriers(read_array(read, header, barriers, barrier_row::bytes_3720, "barrier table")),
        .dmas = {read_array(read, header, dma0, dma_descriptor_bytes(platform), "list of DMA 0"),
                 read_array(read, header, dma1, dma_descriptor_bytes(platform), "list of DMA 1")},
        .invariants =
            read_array(read, header, invariants, dpu_invariant_bytes(platform), "list of invariants"),
        .variants = read_array(read, header, variants, dpu_variant_bytes(platform), "list of variants"),
        .ranges = read_array(read, header, ranges, shave_range_bytes(platform), "list of kernel ranges"),
        .invocations =
            read_array(read, header, invocations, shave_invocation_bytes(platform), "list of invocations")};

    std::vector<bool> follows(inference.barriers.size());
    for (std::uint32_t i = 0; i < inference.barriers.size(); ++i) {
        if (!follows[i]) inference.initial_barriers.push_back(i);
        if (inference.barriers[i].next_use != no_barrier) follows[inference.barriers[i].next_use] = true;
        inference.final_barrier = i;
    }
    return inference;
}

std::vector<WorkItem> decode_work_items(const DescriptorArray& rows) {
    using namespace work_item;
    static constexpr std::array kinds{EngineKind::dpu, EngineKind::dma, EngineKind::shave};
    std::vector<WorkItem> items(rows.count);
    for (std::uint32_t i = 0; i < rows.count; ++i) {
        const Bytes row = rows[i];
        if (type(row) > 2)
            refuse("work item {} has type {}; only DPU, DMA and SHAVE work is modelled", i, type(row));
        WorkItem& item = items[i];
        item = {kinds.at(type(row)), unit(row), sub_unit(row), pointer.wide(row),
                next.flag(row) ? next.word(row) : i + 1};
        if (item.next <= i) refuse("the list of work items loops: item {} links back to {}", i, item.next);
        if (item.kind == EngineKind::dpu) item.lane = 0;
        if (item.kind == EngineKind::shave) item.lane = std::max(item.lane - 1, 0);
    }
    return items;
}

void check_indices(const MappedInference& inference) {
    const std::size_t items = inference.work_items.size();
    if (inference.bootstrap_items > items) {
        refuse("the schedule starts with {} work items and has only {}", inference.bootstrap_items, items);
    }
    if (inference.management == Management::full) return;

    if (inference.final_barrier >= inference.barriers.size()) {
        refuse("the final barrier {} is not in the barrier table", inference.final_barrier);
    }
    for (const std::uint32_t barrier : inference.initial_barriers) {
        if (barrier >= inference.barriers.size())
            refuse("the initial barrier {} is not in the barrier table", barrier);
    }
    std::size_t released = 0;
    for (std::size_t i = 0; i < inference.barriers.size(); ++i) {
        std::uint32_t item = inference.barriers[i].first_item;
        for (std::uint32_t n = 0; n < inference.barriers[i].item_count; ++n) {
            if (item >= items || ++released > items)
                refuse("virtual barrier {} enqueues more work items than there are", i);
            item = inference.work_items[item].next;
        }
    }
}

MappedInference read_inference_4000(Platform platform, Address entry, const DdrReader& read) {
    using namespace managed;
    if (platform != Platform::npu5020) {
        entry = mapped_4000::managed_inference.wide(
            read_record(read, entry, mapped_4000::bytes, "mapped inference"));
        if (entry == 0)
            refuse("it was compiled without workload management, which is modelled only for 3720");
    }
    const Bytes header = read_record(read, entry, bytes, "managed inference");
    if (mode(header) != partial_mode && mode(header) != full_mode) {
        refuse(
            "barrier programming mode {} is not modelled; partial (0) and full (3) workload management are",
            mode(header));
    }
    MappedInference inference{
        .management = mode(header) == full_mode ? Management::full : Management::partial,
        .barriers =
            decode_barriers(read_array(read, header, barriers, barrier_row::bytes_4000, "barrier table")),
        .final_barrier = final_barrier.word(header),
        .work_items =
            decode_work_items(read_array(read, header, work_items, work_item::bytes, "list of work items")),
        .bootstrap_items = bootstrap_items.word(header)};
    const DescriptorArray initial = read_array(read, header, initial_barriers, 4, "list of initial barriers");
    for (std::size_t i = 0; i < initial.count; ++i)
        inference.initial_barriers.push_back(initial_barrier.word(initial[i]));
    check_indices(inference);
    return inference;
}

}  // namespace

std::string_view name(Management management) {
    static constexpr std::array names{"runtime management", "partial workload management",
                                      "full workload management"};
    return names.at(static_cast<std::size_t>(management));
}

MappedInference read_inference(Platform platform, Address entry, const DdrReader& read) {
    return platform == Platform::npu3720 ? read_inference_3720(entry, read)
                                         : read_inference_4000(platform, entry, read);
}

}  // namespace vpu
