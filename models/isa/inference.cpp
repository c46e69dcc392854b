#include "models/isa/inference.h"

#include <algorithm>

#include "models/isa/dma_descriptor.h"
#include "models/isa/dpu_descriptor.h"
#include "models/isa/feed_list.h"
#include "models/isa/inference_layout.h"
#include "models/isa/traits.h"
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
        if (row.size() == managed_bytes) {
            barrier.first_item = first_item.word(row);
            barrier.item_count = item_count.word(row);
        }
    }
    return barriers;
}

/// The header of a schedule under runtime management.
class FedInferenceReader {
public:
    FedInferenceReader(Platform platform, Bytes header, const ReferenceFields& barriers,
                       const DdrReader& read)
        : platform_(platform), header_(header), read_(read) {
        inference_.barriers =
            decode_barriers(read_array(read, header, barriers, barrier_row::runtime_bytes, "barrier table"));
        std::vector<bool> follows(inference_.barriers.size());
        for (std::uint32_t i = 0; i < inference_.barriers.size(); ++i) {
            if (!follows[i]) inference_.initial_barriers.push_back(i);
            if (inference_.barriers[i].next_use != no_barrier)
                follows[inference_.barriers[i].next_use] = true;
            inference_.final_barrier = i;
        }
    }

    void add_dmas(int port, int lane, const ReferenceFields& dmas, const Ring& ring) {
        add(port, {.kind = EngineKind::dma,
                   .descriptors = array(dmas, dma_descriptor_bytes(platform_), fmt::format("DMA {}", port)),
                   .ring = ring,
                   .lane = lane,
                   .is_linked = true});
    }

    void add_dpu(int tile, const ReferenceFields& invariants, const ReferenceFields& variants,
                 const Rings& rings) {
        add(tile, {.kind = EngineKind::dpu,
                   .descriptors = array(variants, dpu_variant_bytes(platform_), "variants"),
                   .parent_descriptors = array(invariants, dpu_invariant_bytes(platform_), "invariants"),
                   .ring = rings.variants,
                   .parent_ring = rings.invariants,
                   .is_linked = platform_ != Platform::npu3720});
    }

    void add_shaves(int tile, const ReferenceFields& ranges, const ReferenceFields& invocations,
                    const Rings& rings) {
        add(tile, {.kind = EngineKind::shave,
                   .descriptors = array(invocations, shave_invocation_bytes(platform_), "invocations"),
                   .parent_descriptors = array(ranges, shave_range_bytes(platform_), "kernel ranges"),
                   .ring = rings.invocations,
                   .parent_ring = rings.ranges});
    }

    MappedInference finish() && { return std::move(inference_); }

private:
    [[nodiscard]] DescriptorArray array(const ReferenceFields& reference, std::size_t element_bytes,
                                        std::string_view what) const {
        return read_array(read_, header_, reference, element_bytes, fmt::format("list of {}", what));
    }

    void add(int unit, FeedList list) {
        if (list.descriptors.count == 0) return;
        if (list.ring.slots == 0 || (list.kind != EngineKind::dma && list.parent_ring.slots == 0))
            refuse("the list of descriptors at {:#x} has no slots in CMX", list.descriptors.address);
        read_feed_tasks(platform_, unit, list);
        inference_.feed_lists.push_back(std::move(list));
    }

    Platform platform_;
    Bytes header_;
    const DdrReader& read_;
    MappedInference inference_;
};

MappedInference read_fed_3720(Address entry, int tiles, const DdrReader& read) {
    using namespace mapped_3720;
    const Rings rings = fixed_rings(tiles);
    FedInferenceReader reader(Platform::npu3720, read_record(read, entry, bytes, "mapped inference"),
                              barriers, read);
    reader.add_dmas(0, 0, dma0, rings.dma0);
    reader.add_dmas(1, 0, dma1, rings.dma1);
    reader.add_dpu(0, invariants, variants, rings);
    reader.add_shaves(0, ranges, invocations, rings);
    return std::move(reader).finish();
}

/// Each tile has all rings, one after the other. Those of a DMA port's two channels are in the tile of its
/// number.
Rings rings_4000(Platform platform, Bytes header, int tile) {
    using namespace mapped_4000;
    std::uint64_t offset = cmx_descriptors_offset;
    const auto next_ring = [&](const Field& slots, std::size_t slot_bytes, std::uint64_t alignment = 32) {
        const std::uint64_t start = align_up(offset, alignment);
        offset = start + slots.word(header) * slot_bytes;
        if (offset > cmx_workspace_offset(platform))
            refuse("the mapped inference asks for more slots than CMX has for descriptors");
        return Ring{cmx_address(platform, tile, start), slots.word(header),
                    static_cast<std::uint32_t>(slot_bytes)};
    };
    Rings rings;
    rings.invariants = next_ring(invariant_slots, dpu_invariant_bytes(platform));
    rings.variants = next_ring(variant_slots, dpu_variant_bytes(platform));
    rings.ranges = next_ring(range_slots, shave_range_bytes(platform), 8);
    rings.invocations = next_ring(invocation_slots, shave_invocation_bytes(platform));
    rings.dma0 = next_ring(dma_slots[0], dma_descriptor_bytes(platform));
    rings.dma1 = next_ring(dma_slots[1], dma_descriptor_bytes(platform));
    return rings;
}

MappedInference read_fed_4000(Platform platform, Bytes header, int tiles, const DdrReader& read) {
    using namespace mapped_4000;
    using enum Row;
    if (media_tasks.count.flag(header)) refuse("it has tasks for the media engine, which is not modelled");
    FedInferenceReader reader(platform, header, barriers, read);
    for (int unit = 0; unit < real_max_tiles; ++unit) {
        const auto has = [&](Row row) { return list(row, unit).count.flag(header); };
        if (unit >= std::min(tiles, 2) && (has(ddr_dmas) || has(cmx_dmas)))
            refuse("it has a list for DMA {}, which the blob's tiles do not have", unit);
        const Rings rings = rings_4000(platform, header, unit);
        reader.add_dmas(unit, 0, list(ddr_dmas, unit), rings.dma0);
        reader.add_dmas(unit, 1, list(cmx_dmas, unit), rings.dma1);
    }
    for (int tile = 0; tile < real_max_tiles; ++tile) {
        const auto has = [&](Row row) { return list(row, tile).count.flag(header); };
        if (tile >= tiles && (has(variants) || has(invocations)))
            refuse("it has a list for tile {}, which the blob does not have", tile);
        const Rings rings = rings_4000(platform, header, tile);
        reader.add_dpu(tile, list(invariants, tile), list(variants, tile), rings);
        reader.add_shaves(tile, list(ranges, tile), list(invocations, tile), rings);
    }
    return std::move(reader).finish();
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

MappedInference read_managed(Address entry, const DdrReader& read) {
    using namespace managed;
    const Bytes header = read_record(read, entry, bytes, "managed inference");
    if (mode(header) != partial_mode && mode(header) != full_mode) {
        refuse(
            "barrier programming mode {} is not modelled; partial (0) and full (3) workload management are",
            mode(header));
    }
    MappedInference inference{
        .management = mode(header) == full_mode ? Management::full : Management::partial,
        .barriers =
            decode_barriers(read_array(read, header, barriers, barrier_row::managed_bytes, "barrier table")),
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

MappedInference read_inference(Platform platform, Address entry, int tiles, const DdrReader& read) {
    if (platform == Platform::npu3720) return read_fed_3720(entry, tiles, read);
    if (traits(platform).enters_at_managed_inference) return read_managed(entry, read);
    const Bytes header = read_record(read, entry, mapped_4000::bytes, "mapped inference");
    const Address managed = mapped_4000::managed_inference.wide(header);
    return managed != 0 ? read_managed(managed, read) : read_fed_4000(platform, header, tiles, read);
}

}  // namespace vpu
