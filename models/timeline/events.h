#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "models/isa/dma_descriptor.h"
#include "models/isa/dpu_descriptor.h"
#include "models/isa/shave_descriptor.h"
#include "models/support/shared.h"

namespace vpu {

/// Tasks are numbered from 1 within an inference, in the order in which they start.
using TaskId = std::uint32_t;
constexpr TaskId no_task = 0;

struct Engine {
    EngineKind kind = EngineKind::firmware;
    std::uint8_t unit = 0;  ///< DMA port, or tile as the blob numbers them
    /// DMA: 0 is the channel for DDR sources, 1 that for CMX sources. SHAVE: the core.
    /// Firmware: 0 is the runtime, 1 the link agent that feeds the 3720's rings, 2 a tile's SHAVE-NN.
    std::uint8_t lane = 0;

    bool operator==(const Engine&) const = default;
    auto operator<=>(const Engine& other) const { return rank() <=> other.rank(); }
    [[nodiscard]] int rank() const { return static_cast<int>(kind) << 16 | unit << 8 | lane; }
};

/// As in `DMA 0 DDR`, `DPU 3`, `SHAVE 3.1`, `firmware`.
std::string name(Engine engine);

/// The name as an identifier, as in `dma_0_ddr`.
std::string identifier(Engine engine);

constexpr Engine make_engine(EngineKind kind, int unit = 0, int lane = 0) {
    return {kind, static_cast<std::uint8_t>(unit), static_cast<std::uint8_t>(lane)};
}

enum class Wait : std::uint8_t {
    nothing,
    engine,      ///< the engine was busy with the task before
    barrier,     ///< a barrier opened, or raised the interrupt that firmware serves
    enqueue,     ///< the pointer reached the work FIFO
    descriptor,  ///< the descriptor had to be fed into CMX
};

/// The last thing that a task waited for. Ties go to the task on the lowest engine.
struct Release {
    Picoseconds time = 0;
    TaskId by = no_task;  ///< always a task of the same inference that started no later
    Engine engine;        ///< of that task
    Wait wait = Wait::nothing;
    std::int16_t barrier = -1;  ///< the physical barrier, for `Wait::barrier`

    void keep_later(const Release& other) {
        if (other.by == no_task) return;
        if (by == no_task || other.time > time || (other.time == time && other.engine < engine))
            *this = other;
    }

    [[nodiscard]] Release as(Wait reason) const { return {time, by, engine, reason}; }
};

struct DmaWork {
    Shared<DmaDescriptor> descriptor;
    DmaRole role = DmaRole::data;
    /// When the channel moved the bytes. Unlike whole transfers, these spans never overlap on a channel.
    Picoseconds stream_start = 0, stream_end = 0;
    /// How much longer the transfer took than a contiguous one of its size, because its runs are short.
    Picoseconds stride_penalty = 0;
};

/// How much a DPU has to do for a variant.
struct DpuEffort {
    std::int64_t macs = 0;        ///< of the dense operation on the variant's box; 0 without weights
    double peak_macs_per_us = 0;  ///< of this DPU, for these types
    double weight_density = 1, input_density = 1;
    double cmx_bytes = 0;
    bool density_assumed = false;  ///< a sparsity map could not be read, so a default density was used
};

struct DpuWork {
    Shared<DpuInvariant> invariant;
    Shared<DpuVariant> variant;
    Address invariant_origin = 0;  ///< equal for the variants of one task
    Shared<DpuEffort> effort;
    double speed = 1;  ///< over that at full clocks without jitter
};

/// What an invocation runs. It does not change between inferences, so their events share it.
struct ShaveCall {
    ShaveRange range;
    ShaveArguments arguments;
    std::string kernel;  ///< `softmax`; empty if the code is not identified
    std::uint64_t fingerprint = 0;
    int outputs = 1;                      ///< how many of the last tensors are outputs
    double cmx_bytes = 0, ddr_bytes = 0;  ///< that one invocation reads and writes

    /// Such a kernel brings its data from DDR with transfers of its own. Every SHAVE gets the whole tensors,
    /// and they divide the work themselves. Intel's say so in their names, and a dot marks a user's.
    [[nodiscard]] bool moves_own_data() const {
        const auto is_in_ddr = [](const ShaveTensor& tensor) { return tensor.at.memory == Memory::ddr; };
        const bool can = kernel.find("_dma") != std::string::npos || kernel.find('.') != std::string::npos;
        return can && std::ranges::any_of(arguments.tensors, is_in_ddr);
    }
};

struct ShaveWork {
    Shared<ShaveInvocation> invocation;
    std::shared_ptr<const ShaveCall> call;
    Picoseconds cold_time = 0;     ///< the part spent on filling caches
    bool cost_is_default = false;  ///< nobody has measured this kernel on such tensors
};

enum class FirmwareStep : std::uint8_t {
    start_up,
    interrupt,
    program_barriers,
    feed_descriptors,
    enqueue,
    dispatch
};

struct FirmwareWork {
    FirmwareStep step = FirmwareStep::start_up;
    int count = 0;  ///< barriers, descriptors or pointers handled
};

std::string_view name(FirmwareStep step);

/// A DMA, a DPU variant, a SHAVE invocation or a step of the firmware. It is emitted when it ends.
struct TaskEvent {
    std::uint32_t inference = 0;
    TaskId id = no_task;
    Engine engine;
    float slowdown = 1;  ///< how many times longer than at full speed a cycle was when it started
    Address origin = 0;  ///< of the descriptor in DDR: the task's identity in the blob. 0 for firmware
    Picoseconds start = 0, end = 0;
    Picoseconds busy = 0;           ///< from start to end, less the overlap with the engine's previous task
    Picoseconds cmx_conflicts = 0;  ///< what a DPU or SHAVE lost to other engines' use of its CMX
    Release release;
    std::string_view bound;  ///< what limited its speed, in a few words; its text lasts for good
    std::variant<FirmwareWork, DmaWork, DpuWork, ShaveWork> work;

    [[nodiscard]] const TaskBarriers& barriers() const {
        static constexpr TaskBarriers none;
        if (const auto* dpu = std::get_if<DpuWork>(&work)) return dpu->variant->barriers;
        if (const auto* dma = std::get_if<DmaWork>(&work)) return dma->descriptor->barriers;
        const auto* shave = std::get_if<ShaveWork>(&work);
        return shave != nullptr ? shave->invocation->barriers : none;
    }
};

/// As in `DMA of 512 bytes from DDR to CMX (descriptor 0x80001000)`.
std::string describe(const TaskEvent& task);

/// The state of a physical barrier after a change.
struct BarrierEvent {
    enum class Change : std::uint8_t { programmed, produced, consumed };

    Picoseconds time = 0;
    std::uint32_t inference = 0;
    TaskId by = no_task;
    int use = 0;  ///< counts the times that this barrier was loaded, from 0
    int barrier = 0;
    std::uint16_t producers = 0, consumers = 0;
    Change change = Change::programmed;
};

/// The number of pointers in a work FIFO after a change.
struct FifoEvent {
    std::uint32_t inference = 0;
    Picoseconds time = 0;
    Engine reader;  ///< lane 0 where two SHAVEs share the FIFO
    int level = 0;
};

enum class Level : std::uint8_t { device, firmware, end_to_end };

/// A stretch of one inference outside the device.
struct HostSpan {
    std::string_view item;            ///< `kernel driver`; points to a literal
    Level level = Level::end_to_end;  ///< the innermost level that includes it
    Picoseconds start = 0, end = 0;
};

/// One request, emitted after all of its tasks.
struct InferenceEvent {
    std::uint32_t inference = 0;
    int first_tile = 0;          ///< the chip's tile that the blob calls tile 0
    bool cold = false;           ///< the first on its tiles
    bool at_full_clocks = true;  ///< as high as they get, when the device started
    Picoseconds submitted = 0, device_start = 0, device_end = 0, completed = 0;
    TaskId last_task = no_task;  ///< the one that ended at `device_end`
    std::vector<HostSpan> host;  ///< these and the device's span fill the time from submission to completion
};

/// Receives what the blocks did. A sink cannot affect timing.
class Sink {
public:
    virtual ~Sink() = default;
    virtual void record(const TaskEvent& event) = 0;
    virtual void record(const BarrierEvent& event) = 0;
    virtual void record(const FifoEvent& event) = 0;
    virtual void record(const InferenceEvent& event) = 0;
};

/// All the events of one inference. Times count from the start of the simulation.
struct Timeline {
    InferenceEvent inference;
    std::vector<TaskEvent> tasks;        ///< by id; after a stall, those that never ended are missing
    std::vector<BarrierEvent> barriers;  ///< by time
    std::vector<FifoEvent> fifos;        ///< by time

    /// Null for `no_task` and for a task that never ended.
    [[nodiscard]] const TaskEvent* find(TaskId id) const;
};

}  // namespace vpu
