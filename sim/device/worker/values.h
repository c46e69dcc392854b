#pragma once

#include "sim/device/worker/client_memory.h"
#include "sim/session/values/computation.h"

namespace vpu::device {

/// Keeps one application's blobs loaded, and computes their inferences. It has threads, so it lives in a
/// helper.
class Values {
public:
    Values(const ClientMemory& memory, const NpuParameters& chip) : memory_(memory), chip_(chip) {}

    /// Takes a `Load`, an `Infer` or an `Unload`.
    void follow(const Question& question);

private:
    struct Resident {
        Resident(Blob loaded, const NpuParameters& chip, ThreadPool& pool);

        Blob blob;
        Computation computation;
    };

    void infer(const Infer& job);

    const ClientMemory& memory_;
    const NpuParameters& chip_;
    ThreadPool pool_{available_cores()};
    std::map<Ticket, Resident> residents_;
};

}  // namespace vpu::device
