#include "sim/input/schedule.h"

#include "models/block/descriptor_errors.h"
#include "models/block/memo.h"
#include "models/block/visited_set.h"
#include "models/isa/fifo_write.h"
#include "models/shave/shave_call.h"
#include "models/support/limits.h"
#include "sim/input/fetch_index.h"
#include "sim/io/naming.h"

namespace vpu {
namespace {

class ScheduleReader {
public:
    explicit ScheduleReader(const Blob& blob)
        : blob_(blob),
          platform_(blob.platform),
          read_([&blob](Address address, std::size_t size) { return blob.ddr.try_read(address, size); }) {}

    Schedule read() && {
        schedule_.inference = read_inference(platform_, blob_.entry, blob_.tiles, read_);
        if (has_rings()) {
            for (const FeedList& list : schedule_.inference.feed_lists) read_feed_list(list);
        } else {
            read_managed_lists();
        }
        return std::move(schedule_);
    }

private:
    [[nodiscard]] bool has_rings() const { return schedule_.inference.management == Management::runtime; }
    [[nodiscard]] TaskIndex next_index() const { return static_cast<TaskIndex>(schedule_.tasks.size()); }

    [[nodiscard]] std::size_t task_bytes(EngineKind kind) const {
        if (kind == EngineKind::dma) return dma_descriptor_bytes(platform_);
        return kind == EngineKind::dpu ? dpu_variant_bytes(platform_) : shave_invocation_bytes(platform_);
    }

    [[nodiscard]] Bytes record_of(EngineKind kind, Address origin, std::string_view what) const {
        const Bytes slot = blob_.ddr.read(origin, task_bytes(kind), what);
        const std::size_t bytes = kind == EngineKind::dpu ? dpu_variant_bytes(platform_, slot) : slot.size();
        return bytes == slot.size() ? slot : blob_.ddr.read(origin, bytes, what);
    }

    [[nodiscard]] std::size_t parent_bytes(EngineKind kind) const {
        return kind == EngineKind::dpu ? dpu_invariant_bytes(platform_) : shave_range_bytes(platform_);
    }

    /// Decodes a task and returns its link.
    Address add(ScheduledTask task, Address parent_origin) {
        if (next_index() == limits::tasks)
            refuse("the schedule is past the limit of {} tasks", limits::tasks);
        const Address link = naming_descriptor(task.event, [&] {
            visited_.add(task.event.origin);
            return decode(task.event, parent_origin);
        });
        schedule_.tasks.push_back(std::move(task));
        return link;
    }

    Address decode(TaskEvent& task, Address parent_origin) {
        const EngineKind kind = task.engine.kind;
        const Bytes record = record_of(kind, task.origin, "the descriptor");
        if (kind == EngineKind::dma) {
            const DmaDescriptor dma = decode_dma(platform_, record);
            task.work = DmaWork{dma, role_of(platform_, dma)};
            return has_rings() ? dma.link : next_in_list(platform_, task.origin, dma, read_);
        }
        const Bytes parent = blob_.ddr.read(parent_origin, parent_bytes(kind), "its parent");
        if (kind == EngineKind::dpu) {
            const Digest of_invariant = digest_of(parent);
            const auto& invariant =
                invariants_.of(of_invariant, [&] { return decode_invariant(platform_, parent); });
            const auto& variant = variants_.of(digest_of(record, of_invariant),
                                               [&] { return decode_variant(platform_, record, *invariant); });
            task.work = DpuWork{invariant, variant, parent_origin};
            return variant->next_offset;
        }
        const ShaveInvocation invocation = decode_invocation(platform_, record);
        task.work = ShaveWork{invocation,
                              std::make_shared<ShaveCall>(read_call(platform_, invocation, parent, read_))};
        return invocation.next_offset;
    }

    void read_feed_list(const FeedList& list) {
        const TaskIndex first = next_index();
        for (std::size_t i = 0; i < list.tasks.size(); ++i) {
            const FeedList::Task& fed = list.tasks[i];
            ScheduledTask task{{.engine = make_engine(list.kind, fed.unit, list.lane),
                                .origin = list.descriptors.address_of(i)},
                               {list.ring.slot(i), list.ring.slot_bytes}};
            if (list.kind != EngineKind::dma)
                task.parent = {list.parent_ring.slot(fed.parent), list.parent_ring.slot_bytes};
            add(task, list.parent_descriptors.address_of(fed.parent));
        }
        schedule_.lists.push_back({first, next_index()});
    }

    void read_managed_lists() {
        // The DMAs come first, since they tell where the other descriptors come from.
        const std::vector<WorkItem>& items = schedule_.inference.work_items;
        for (const bool dmas : {true, false}) {
            for (std::uint32_t i = 0; i < items.size(); ++i) {
                if ((items[i].kind == EngineKind::dma) != dmas) continue;
                read_list(make_engine(items[i].kind, items[i].unit, items[i].lane), items[i].pointer,
                          {.work_item = i});
            }
        }
        for (const auto& [dma, write] : enqueues_) {
            read_list(make_engine(write.reader, write.unit, write.lane), std::get<Address>(write.value),
                      {.enqueue_dma = dma});
        }
    }

    void read_list(Engine queue, Address pointer, TaskList list) {
        const bool is_dma = queue.kind == EngineKind::dma;
        if (queue.unit >= (is_dma ? 2 : blob_.tiles) || queue.lane >= 2) {
            refuse("work is enqueued for {}, which the blob's tiles do not have", name(queue));
        }
        list.first = next_index();
        while (pointer != 0) {
            if (is_dma && read_(pointer, task_bytes(queue.kind)).empty()) {
                refuse("{} sends {} to {:#x}, which is outside memory", holder_of_pointer(list), name(queue),
                       pointer);
            }
            pointer =
                is_dma ? read_dma(queue, pointer) : read_fetched(queue, descriptor_offset(pointer), list);
        }
        list.end = next_index();
        schedule_.lists.push_back(list);
    }

    /// What leads to the next task of a list that is being read.
    [[nodiscard]] std::string holder_of_pointer(const TaskList& list) const {
        if (next_index() > list.first)
            return fmt::format("the descriptor at {:#x}", schedule_.tasks.back().event.origin);
        if (list.enqueue_dma)
            return fmt::format("the descriptor at {:#x}", schedule_.tasks[*list.enqueue_dma].event.origin);
        return fmt::format("work item {}", list.work_item.value_or(0));
    }

    Address read_dma(Engine queue, Address origin) {
        const TaskIndex index = next_index();
        const Address link = add({{.engine = queue, .origin = origin}}, 0);
        const TaskEvent& task = schedule_.tasks.back().event;
        const auto& work = std::get<DmaWork>(task.work);
        const Location& to = work.descriptor->destination.at;
        if (work.role == DmaRole::fetch && work.descriptor->is_plain_copy()) {
            for_each_tile_in(to.tiles, [&](int tile) { fetches_.at(tile).add(index, *work.descriptor); });
        } else if (work.role == DmaRole::enqueue || work.role == DmaRole::barriers) {
            for (const FifoWrite& write :
                 naming_descriptor(task, [&] { return fifo_writes(*work.descriptor, read_); })) {
                if (const auto* counts = std::get_if<BarrierCounts>(&write.value)) {
                    schedule_.barrier_writes.push_back({index, write.unit, *counts});
                } else {
                    enqueues_.emplace_back(index, write);
                }
            }
        }
        return link;
    }

    Address read_fetched(Engine queue, Address offset, const TaskList& list) {
        FetchIndex& fetches = fetches_.at(queue.unit);
        const auto slot = [&](Address at, std::size_t bytes, TaskIndex dma) {
            return DescriptorSlot{cmx_address(platform_, queue.unit, at), static_cast<std::uint32_t>(bytes),
                                  dma};
        };
        const auto own = fetches.next_use(offset, task_bytes(queue.kind));
        if (!own) return break_link(queue, offset, list);

        const Bytes record = record_of(queue.kind, own->origin, "a fetched descriptor");
        if (const std::size_t first = task_bytes(queue.kind); record.size() > first) {
            const auto second = fetches.next_use(offset + first, first);
            if (!second || second->dma != own->dma) return break_link(queue, offset + first, list);
        }
        const Address parent_offset =
            descriptor_offset(queue.kind == EngineKind::dpu ? invariant_address(platform_, record, queue.unit)
                                                            : decode_invocation(platform_, record).range);
        const auto parent = fetches.parent_of(*own, parent_offset, parent_bytes(queue.kind));
        if (!parent) return break_link(queue, parent_offset, list);
        return add({{.engine = queue, .origin = own->origin},
                    slot(offset, record.size(), own->dma),
                    slot(parent_offset, parent_bytes(queue.kind), parent->dma)},
                   parent->origin);
    }

    Address break_link(Engine queue, Address offset, const TaskList& list) {
        for (TaskIndex earlier = list.first; earlier < next_index(); ++earlier) {
            // A long list comes back to the slots of an earlier fetch too, and then a refill is missing.
            const DescriptorSlot& slot = schedule_.tasks[earlier].own;
            if (descriptor_offset(slot.address) != offset || slot.fetch != schedule_.tasks.back().own.fetch)
                continue;
            refuse("the list of {} loops: descriptor {:#x} links back to offset {:#x}", name(queue),
                   schedule_.tasks.back().event.origin, offset);
        }
        schedule_.broken_links.push_back(
            fmt::format("{} is sent by {} to a descriptor at offset {:#x}, which no DMA fetches for it",
                        name(queue), holder_of_pointer(list), offset));
        return 0;
    }

    const Blob& blob_;
    Platform platform_;
    DdrReader read_;
    Schedule schedule_;
    VisitedSet visited_;
    Memo<Shared<DpuInvariant>> invariants_;
    Memo<Shared<DpuVariant>> variants_;
    std::array<FetchIndex, max_tiles> fetches_;
    std::vector<std::pair<TaskIndex, FifoWrite>> enqueues_;
};

}  // namespace

Schedule read_schedule(const Blob& blob) {
    return naming(blob.path, [&] { return ScheduleReader(blob).read(); });
}

}  // namespace vpu
