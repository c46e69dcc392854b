#include <algorithm>
#include <optional>

#include "models/isa/encoders.h"
#include "models/isa/inference_layout.h"
#include "models/isa/record_writer.h"
#include "sim/compiler/image/sections.h"

namespace vpu::compiler {
namespace {

class TransferListWriter {
public:
    TransferListWriter(ElfWriter& elf, const ManagedProgram& managed, const DdrBuffers& buffers,
                       const std::vector<StoredList>& stored)
        : elf_(elf), managed_(managed), buffers_(buffers), stored_(stored) {
        if (managed.style == Management::full)
            words_ = elf.add_section("program.fifoWords", SectionType::program);
    }

    ImagePointer write(const WorkList& list) {
        const auto [known, is_new] = sections_.try_emplace(list.queue);
        if (is_new) {
            known->second = elf_.add_section(fmt::format("task.dma.{}.{}", list.queue.unit, list.queue.lane),
                                             SectionType::program);
        }
        const ImagePointer start = elf_.append(known->second, {});
        for (const ListEntry& entry : list.entries) {
            Transfer transfer =
                std::visit([&](const auto& action) { return transfer_of(action); }, entry.action);
            transfer.descriptor.barriers = physical_barriers(entry, managed_);
            Record bytes;
            const auto encode = [&] { bytes = encode_dma(transfer.descriptor, transfer.pattern); };
            const auto* run = std::get_if<RunTask>(&entry.action);
            run != nullptr ? naming_layer(managed_.program.tasks[run->task], encode) : encode();

            const ImagePointer record = elf_.append(start, bytes);
            if (&entry != &list.entries.back())
                elf_.relocate(record, encoded_dma::link, record + bytes.size());
            if (transfer.source) elf_.relocate(record, encoded_dma::source.address, *transfer.source);
            if (transfer.destination)
                elf_.relocate(record, encoded_dma::destination.address, *transfer.destination);
        }
        return start;
    }

private:
    struct Transfer {
        DmaDescriptor descriptor{};
        std::optional<ImagePointer> source{}, destination{};  ///< where they are in DDR
        std::uint32_t pattern = 0;
    };

    Transfer transfer_of(const RunTask& run) {
        const auto& task = std::get<DmaTask>(managed_.program.tasks[run.task].work);
        Transfer transfer{task.descriptor};
        DmaDescriptor& dma = transfer.descriptor;
        transfer.destination = buffers_.resolve(task.destination, dma.destination.at);
        if (dma.fills) {
            dma.source.at = nowhere;
        } else {
            transfer.source = buffers_.resolve(task.source, dma.source.at);
        }
        // Any number but 0 gives the transfer an entry among the names.
        dma.profiling_id = static_cast<std::uint16_t>(1 + run.task % encoded_dma::profiling_id.mask());
        return transfer;
    }

    static Transfer transfer_of(const Synchronise& /*nothing*/) {
        return {{.source = {nowhere}, .destination = {nowhere}}};
    }

    Transfer transfer_of(const FetchLists& fetch) {
        const StoredList& stored = stored_[fetch.lists.front()];
        const TileMask tile_bit = mask_of_tile(managed_.lists[fetch.lists.front()].queue.unit);
        return {{.source = {.run_bytes = stored.bytes},
                 .destination = {{Memory::cmx, tile_bit, stored.cmx_offset}, stored.bytes}},
                stored.start};
    }

    Transfer transfer_of(const EnqueueLists& enqueue) {
        std::vector<std::uint32_t> words(enqueue.lists.size());
        std::ranges::transform(enqueue.lists, words.begin(), [&](int list) {
            return head_offset(managed_.lists[list]) >> registers::pointer_shift;
        });
        const Engine first = managed_.lists[enqueue.lists.front()].queue;
        return first.kind == EngineKind::dpu
                   ? register_write(registers::dpu_fifo, first.unit, words)
                   : register_write(registers::shave_fifo, first.unit * shaves_per_tile + first.lane, words);
    }

    /// A word of zeros leaves its barrier alone.
    Transfer transfer_of(const ProgramBarriers& write) {
        const auto physical = [&](int barrier) { return managed_.barriers[barrier].physical; };
        const auto [lowest, highest] = std::ranges::minmax(write.barriers, {}, physical);
        std::vector<std::uint32_t> words(physical(highest) - physical(lowest) + 1);
        for (const int barrier : write.barriers) {
            RecordWriter word(sizeof(std::uint32_t), "a barrier's counts");
            word.set(barrier_word::producers, managed_.barriers[barrier].producers);
            // The final barrier has the firmware for a consumer.
            const bool is_final = barrier == managed_.final_barrier;
            word.set(barrier_word::consumers, is_final ? 1 : managed_.barriers[barrier].consumers);
            word.set(barrier_word::is_final, is_final);
            words[physical(barrier) - physical(lowest)] = barrier_word::whole.word(word.take());
        }
        return register_write(registers::barrier_fifo, physical(lowest), words);
    }

    /// One word for each of some neighbouring FIFOs.
    Transfer register_write(Address base, int first_fifo, const std::vector<std::uint32_t>& words) {
        const Bytes bytes = bytes_of_array(words);
        DmaStream destination{{Memory::registers, 0, base + first_fifo * registers::stride}, sizeof words[0]};
        destination.loops[0] = {static_cast<std::uint32_t>(words.size()), registers::stride};
        return {
            {.source = {.run_bytes = static_cast<std::uint32_t>(bytes.size())}, .destination = destination},
            elf_.append(words_, bytes)};
    }

    /// For the side of a transfer that moves no bytes.
    static constexpr Location nowhere{Memory::cmx, 1, cmx_workspace_offset(encoded_platform)};

    ElfWriter& elf_;
    const ManagedProgram& managed_;
    const DdrBuffers& buffers_;
    const std::vector<StoredList>& stored_;
    ImagePointer words_;
    std::map<Engine, ImagePointer> sections_;
};

}  // namespace

void add_transfer_lists(ElfWriter& elf, const ManagedProgram& managed, const DdrBuffers& buffers,
                        std::vector<StoredList>& stored) {
    TransferListWriter writer(elf, managed, buffers, stored);
    for (std::size_t list = 0; list < managed.lists.size(); ++list) {
        if (managed.lists[list].queue.kind == EngineKind::dma)
            stored[list].start = writer.write(managed.lists[list]);
    }
}

}  // namespace vpu::compiler
