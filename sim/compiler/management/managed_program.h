#pragma once

#include <numeric>

#include "models/isa/encoders.h"
#include "models/isa/inference.h"
#include "models/timeline/events.h"
#include "sim/compiler/ir/program.h"

// L2: the tasks in linked lists, with their barriers and with the transfers that feed the engines.
namespace vpu::compiler {

/// Runs `Program::tasks[task]`.
struct RunTask {
    int task = 0;
};

/// Copies the descriptors of one tile's DPU list, or of its SHAVE lists, into their buffer.
struct FetchLists {
    std::vector<int> lists;
};

/// Writes the counts of barriers, each on another physical one.
struct ProgramBarriers {
    std::vector<int> barriers;
};

/// Writes the heads of lists to work FIFOs that are neighbours.
struct EnqueueLists {
    std::vector<int> lists;
};

/// A transfer of no bytes.
struct Synchronise {};

struct ListEntry {
    std::variant<Synchronise, RunTask, FetchLists, ProgramBarriers, EnqueueLists> action;
    std::vector<int> waits{}, posts{};  ///< virtual barriers
};

struct WorkList {
    Engine queue;
    std::vector<ListEntry> entries{};
    int buffer = 0;      ///< DPU and SHAVE: which of the two descriptor buffers holds it
    int first_slot = 0;  ///< in that buffer, which a tile's SHAVEs share
};

struct ManagedProgram {
    Program program;
    Platform platform = encoded_platform;
    std::uint64_t cmx_end = 0;  ///< of all that the tasks touch in any tile
    Management style = Management::full;
    std::vector<WorkList> lists;
    std::vector<VirtualBarrier> barriers;  ///< the uses of one physical barrier are in order
    int final_barrier = 0;
    std::vector<int> work_items;  ///< the lists that the firmware enqueues, in order
    int bootstrap_items = 0;      ///< the first so many wait for no barrier
};

/// What a DPU task takes of a buffer's slots for variants.
inline int slots_of(std::span<const DpuVariant> variants) {
    return std::transform_reduce(variants.begin(), variants.end(), 0, std::plus(), encoded_slots);
}

/// One buffer of a tile's CMX: invariants, then variants; or kernel ranges, then invocations. The former end
/// where the latter begin, however few they are, so that one transfer brings both.
struct DescriptorBuffer {
    static constexpr int invariants = 32, variants = 64, invocations = 32;  ///< slots

    std::uint32_t first_slot = 0, slot_bytes = 0, parent_bytes = 0;

    constexpr DescriptorBuffer(EngineKind kind, int buffer) {
        constexpr Platform platform = encoded_platform;
        constexpr std::uint32_t invariant = dpu_invariant_bytes(platform),
                                variant = dpu_variant_bytes(platform);
        constexpr std::uint32_t range = shave_range_bytes(platform),
                                invocation = shave_invocation_bytes(platform);
        constexpr std::uint32_t dpu_bytes = invariants * invariant + variants * variant;
        const std::uint32_t start =
            cmx_descriptors_offset + buffer * (dpu_bytes + invocations * (range + invocation));
        const bool is_dpu = kind == EngineKind::dpu;
        first_slot = start + (is_dpu ? invariants * invariant : dpu_bytes + invocations * range);
        slot_bytes = is_dpu ? variant : invocation;
        parent_bytes = is_dpu ? invariant : range;
    }

    [[nodiscard]] constexpr std::uint32_t slot(int index) const { return first_slot + index * slot_bytes; }
    [[nodiscard]] constexpr std::uint32_t parent(int index, int parents) const {
        return first_slot - (parents - index) * parent_bytes;
    }
};

}  // namespace vpu::compiler
