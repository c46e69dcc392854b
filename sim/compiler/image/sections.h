#pragma once

#include "sim/compiler/image/ddr_buffers.h"
#include "sim/compiler/ir/refusal.h"
#include "sim/compiler/management/managed_program.h"

namespace vpu::compiler {

/// Platform, versions, resources, inputs and outputs.
void add_metadata(ElfWriter& elf, const ManagedProgram& managed);

/// The layer of each task, in the order of the descriptors.
void add_task_names(ElfWriter& elf, const ManagedProgram& managed);

/// For each list, where its descriptors lie in DDR. Of the lists of one fetch, the first stands for all.
struct StoredList {
    ImagePointer start;
    std::uint32_t cmx_offset = 0, bytes = 0;  ///< of the fetch; DMA lists stay in DDR
};

void add_compute_lists(ElfWriter& elf, const ManagedProgram& managed, const DdrBuffers& buffers,
                       std::vector<StoredList>& stored);
/// The compute lists must be stored already.
void add_transfer_lists(ElfWriter& elf, const ManagedProgram& managed, const DdrBuffers& buffers,
                        std::vector<StoredList>& stored);

/// The records through which the firmware finds the lists, and the entry point.
void add_inference(ElfWriter& elf, const ManagedProgram& schedule, const std::vector<StoredList>& stored);

template <typename Action>
void naming_layer(const Task& task, Action action) {
    try {
        action();
    } catch (const BadInput& error) {
        throw Refusal(fmt::format("layer '{}': {}", task.layer, error.what()),
                      {{task.layer, task.type, error.what()}});
    }
}

inline TaskBarriers physical_barriers(const ListEntry& entry, const ManagedProgram& managed) {
    TaskBarriers barriers;
    for (const int barrier : entry.waits) barriers.wait.add(managed.barriers[barrier].physical);
    for (const int barrier : entry.posts) barriers.post.add(managed.barriers[barrier].physical);
    return barriers;
}

inline std::uint32_t head_offset(const WorkList& list) {
    return DescriptorBuffer(list.queue.kind, list.buffer).slot(list.first_slot);
}

}  // namespace vpu::compiler
