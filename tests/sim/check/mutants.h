#pragma once

#include <algorithm>
#include <cstring>
#include <random>

#include "models/isa/dma_layout.h"
#include "models/isa/dpu_layout.h"
#include "models/isa/fifo_write.h"
#include "models/isa/inference_layout.h"
#include "models/isa/shave_layout.h"
#include "oracle.h"

namespace vpu::mutation {

enum class Change : std::uint8_t {
    count,
    dropped,
    dropped_and_recounted,
    swapped_in_task,
    swapped_in_table,
    moved,
    cut
};

constexpr std::array change_names{"count off by one",
                                  "dropped wait or signal",
                                  "the same, with its count",
                                  "barrier swapped in a task",
                                  "barriers swapped onwards",
                                  "moved address",
                                  "cut link"};

/// Changes a loaded blob in DDR. `original` is a run of it, which tells the use that each task meets.
class Mutator {
public:
    Mutator(Blob& blob, const Schedule& schedule, const Observation& original, std::uint64_t seed)
        : blob_(blob),
          schedule_(schedule),
          original_(original),
          random_(seed),
          is_3720_(blob.platform == Platform::npu3720) {}

    /// False, with nothing changed, if the draw does not apply to this blob.
    bool apply(Change change) {
        const Meeting& meeting = pick(original_.meetings);
        switch (change) {
            case Change::count: return recount(meeting, random_() % 2 == 0 ? 1 : -1);
            case Change::dropped: return rename(meeting, -1) > 0;
            case Change::dropped_and_recounted: return recount(meeting, -rename(meeting, -1));
            case Change::swapped_in_task: {
                const int other = pick(original_.meetings).physical;
                return other != meeting.physical && rename(meeting, other) > 0;
            }
            case Change::swapped_in_table: return swap_onwards(meeting);
            case Change::moved: return move(pick(schedule_.tasks).event, pick(schedule_.tasks).event);
            default: return cut(pick(schedule_.tasks).event);
        }
    }

private:
    template <typename Item>
    const Item& pick(const std::vector<Item>& items) {
        return items[random_() % items.size()];
    }

    [[nodiscard]] std::uint64_t get(Address record, const Field& field) const {
        std::uint64_t word = 0;
        const Bytes bytes =
            blob_.ddr.read(record + field.byte, divide_up(field.bit + field.width, 8), "a field");
        std::memcpy(&word, bytes.data(), bytes.size());
        return word >> field.bit & UINT64_MAX >> (64 - field.width);
    }

    void set(Address record, const Field& field, std::uint64_t value) {
        const auto bytes =
            blob_.ddr.write(record + field.byte, divide_up(field.bit + field.width, 8), "a field");
        for (int i = 0; i < field.width; ++i) {
            std::uint8_t& byte = bytes[(field.bit + i) / 8];
            const int bit = (field.bit + i) % 8;
            byte = (byte & ~(1 << bit)) | (value >> i & 1) << bit;
        }
    }

    [[nodiscard]] const TaskEvent& task_at(Address origin) const {
        return std::ranges::find(schedule_.tasks, origin,
                                 [](const ScheduledTask& task) { return task.event.origin; })
            ->event;
    }

    void set_barrier(const TaskEvent& task, bool signals, int physical, bool value) {
        Address record = task.origin;
        BarrierFields fields = shave_layout(blob_.platform).barriers;
        if (task.engine.kind == EngineKind::dma)
            fields = is_3720_ ? dma_3720::barriers_2d : dma_4000::barriers;
        if (const auto* dpu = std::get_if<DpuWork>(&task.work)) {
            fields = is_3720_ ? invariant_3720.barriers : variant_layout(blob_.platform).barriers;
            if (is_3720_) record = dpu->invariant_origin;
        }
        const Field& low = signals ? fields.post : fields.wait;
        const Field& high = signals ? fields.post_high : fields.wait_high;
        set(record + (physical < 64 ? low : high).byte + physical % 64 / 8,
            Field{0, static_cast<std::uint8_t>(physical % 8), 1}, value ? 1 : 0);
    }

    /// Returns how many tasks changed: on the 3720 the variants share their invariant's masks.
    int rename(const Meeting& meeting, int physical) {
        const TaskEvent& task = task_at(meeting.origin);
        set_barrier(task, meeting.signals, meeting.physical, false);
        if (physical >= 0) set_barrier(task, meeting.signals, physical, true);
        const auto* dpu = std::get_if<DpuWork>(&task.work);
        if (dpu == nullptr || !is_3720_) return 1;
        return static_cast<int>(std::ranges::count_if(schedule_.tasks, [&](const ScheduledTask& other) {
            const auto* sibling = std::get_if<DpuWork>(&other.event.work);
            return sibling != nullptr && sibling->invariant_origin == dpu->invariant_origin;
        }));
    }

    [[nodiscard]] Address row_address(std::size_t index) const {
        const auto table = std::ranges::find_if(blob_.sections, [](const BlobSection& section) {
            return section.name.ends_with("BarrierConfigs") || section.name.ends_with("managedBarrier");
        });
        return table->address + index * (is_3720_ ? barrier_row::runtime_bytes : barrier_row::managed_bytes);
    }

    [[nodiscard]] std::vector<std::size_t> rows_of(int physical) const {
        std::vector<std::size_t> rows;
        for (std::size_t i = 0; i < schedule_.inference.barriers.size(); ++i) {
            if (schedule_.inference.barriers[i].physical == physical) rows.push_back(i);
        }
        return rows;
    }

    /// Where the word lies that a DMA programs the meeting's use with.
    [[nodiscard]] Address word_address(const Meeting& meeting) const {
        int use = 0;
        for (const ScheduledTask& task : schedule_.tasks) {
            const auto* work = std::get_if<DmaWork>(&task.event.work);
            if (work == nullptr || work->role != DmaRole::barriers) continue;
            const DmaDescriptor& dma = *work->descriptor;
            for (std::uint64_t byte = 0; byte < dma.source.bytes(); byte += 4) {
                const auto at = [&](const DmaStream& side) {
                    return side.run_offset(byte / side.run_bytes) + byte % side.run_bytes;
                };
                if (std::cmp_equal((at(dma.destination) - registers::barrier_fifo) / registers::stride,
                                   meeting.physical) &&
                    barrier_word::whole.flag(blob_.ddr.read(at(dma.source), 4, "a word")) &&
                    use++ == meeting.use)
                    return at(dma.source);
            }
        }
        throw std::logic_error("no DMA programs a use that a task met");
    }

    bool recount(const Meeting& meeting, int by) {
        const bool by_dma = schedule_.inference.management == Management::full;
        const Address record =
            by_dma ? word_address(meeting) : row_address(rows_of(meeting.physical).at(meeting.use));
        const Field& producers = by_dma ? barrier_word::producers : barrier_row::producers;
        const Field& consumers = by_dma ? barrier_word::consumers : barrier_row::consumers;
        const Field& field = meeting.signals ? producers : consumers;
        set(record, field, get(record, field) + by);
        return true;
    }

    /// Two physical barriers trade all their later uses, in the table and in the tasks alike.
    bool swap_onwards(const Meeting& from) {
        if (schedule_.inference.management == Management::full) return false;
        const std::array pair{from.physical, pick(original_.meetings).physical};
        const std::array rows{rows_of(pair[0]), rows_of(pair[1])};
        const std::size_t first = rows[0].at(from.use);
        if (pair[0] == pair[1] || from.use == 0 || rows[1].front() > first) return false;

        for (const int side : {0, 1}) {
            const auto own = std::ranges::lower_bound(rows.at(side), first);
            const auto other = std::ranges::lower_bound(rows.at(1 - side), first);
            set(row_address(own[-1]), barrier_row::next_use,
                other == rows.at(1 - side).end() ? no_barrier : *other);
            for (auto row = own; row != rows.at(side).end(); ++row)
                set(row_address(*row), barrier_row::physical, pair.at(1 - side));
        }
        for (const bool value : {false, true}) {
            for (const Meeting& meeting : original_.meetings) {
                const int side = meeting.physical == pair[0] ? 0 : 1;
                if (meeting.physical == pair.at(side) && rows.at(side).at(meeting.use) >= first)
                    set_barrier(task_at(meeting.origin), meeting.signals, pair.at(value ? 1 - side : side),
                                value);
            }
        }
        return true;
    }

    /// Makes a task write where another one does.
    bool move(const TaskEvent& task, const TaskEvent& onto) {
        const auto target = [](const TaskEvent& any) -> Address {
            if (const auto* dpu = std::get_if<DpuWork>(&any.work)) return dpu->invariant->output_offset;
            const auto* dma = std::get_if<DmaWork>(&any.work);
            const bool to_cmx = dma != nullptr && dma->descriptor->destination.at.memory == Memory::cmx;
            return to_cmx && dma->role != DmaRole::sync ? dma->descriptor->destination.at.offset : 0;
        };
        if (target(task) == 0 || target(onto) == 0 || target(task) == target(onto)) return false;
        const auto* dpu = std::get_if<DpuWork>(&task.work);
        const Address record = dpu != nullptr ? dpu->invariant_origin : task.origin;
        const Field& destination = is_3720_ ? dma_3720::destination.address : dma_4000::destination.address;
        const Field& field = dpu != nullptr ? invariant_layout(blob_.platform).output_base : destination;
        set(record, field, get(record, field) - target(task) + target(onto));
        return true;
    }

    bool cut(const TaskEvent& task) {
        if (is_3720_ && task.engine.kind != EngineKind::dma) return false;
        Field link = is_3720_ ? dma_3720::link : dma_4000::link;
        if (task.engine.kind == EngineKind::dpu) link = variant_layout(blob_.platform).next_sram_job_valid;
        if (task.engine.kind == EngineKind::shave) link = shave_layout(blob_.platform).next;
        if (get(task.origin, link) == 0) return false;
        set(task.origin, link, 0);
        return true;
    }

    Blob& blob_;
    const Schedule& schedule_;
    const Observation& original_;
    std::mt19937_64 random_;
    bool is_3720_;
};

}  // namespace vpu::mutation
