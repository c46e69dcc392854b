#pragma once

#include "models/host/job_scheduler.h"
#include "sim/session/peripheral/memory_bridge.h"
#include "sim/session/peripheral/registers.h"
#include "sim/session/values/computation.h"

namespace vpu::peripheral {

/// Why a command failed. The NPU is fit for the next.
struct CommandError : std::runtime_error {
    CommandError(Cause why, const std::string& message) : runtime_error(message), cause(why) {}
    Cause cause;
};

/// Carries out the doorbell's commands. A block cannot be restarted once it has failed, so whatever can be
/// wrong with a job is looked for before the NPU gets it. It is also the NPU's datapath, and answers from
/// what it has computed by then.
class Firmware : public Datapath {
public:
    Firmware(const NpuParameters& chip, MemoryBridge& memory) : chip_(chip), memory_(memory) {}

    /// Forgets the blob before it, even if it fails.
    void load(Buffer file);

    /// Blocks while the NPU runs the loaded blob.
    InferenceEvent run(JobScheduler& scheduler, Buffer work, Address table, bool with_values);

    [[nodiscard]] const Blob* blob() const { return blob_ ? &*blob_ : nullptr; }
    /// The inputs, then the outputs.
    [[nodiscard]] const std::vector<const BlobTensor*>& tensors() const { return tensors_; }
    [[nodiscard]] std::uint64_t work_bytes() const { return work_bytes_; }

    void execute(const TaskEvent& /*task*/) override {}
    [[nodiscard]] std::optional<double> input_density(const TaskEvent& task) const override;
    [[nodiscard]] const ShaveCall* sized_call(const TaskEvent& task) const override;

private:
    void lay_out_work();
    std::vector<Buffer> place_buffers(Buffer work, Address table);
    void compute(std::span<const Buffer> buffers);

    const NpuParameters& chip_;
    MemoryBridge& memory_;
    std::optional<Blob> blob_;
    std::vector<const BlobTensor*> tensors_;
    std::vector<Address> work_offsets_;  ///< by region; those of tensors are not used
    std::uint64_t work_bytes_ = 0;
    int loads_ = 0;  ///< each has an address space of its own, so that no engine trusts what it has cached
    std::uint32_t inferences_ = 0;
    std::optional<ThreadPool> pool_;
    std::unique_ptr<Computation> computation_;  ///< made for the first job that wants values
    bool has_values_ = false;                   ///< of the running job
};

}  // namespace vpu::peripheral
