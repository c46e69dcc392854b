#pragma once

#include <functional>
#include <string>

namespace vpu {

/// What came back from a worker process.
struct WorkerResult {
    bool ok = false;
    std::string text;  ///< what the job returned, or else one sentence on why it failed
};

/// The cores that this process may use.
int available_cores();

/// Runs `job(0)` to `job(count - 1)`, each in a process of its own and at most `parallel` at a time, and
/// hands each result to `take` as it arrives. SystemC elaborates once per process, so this is how a study
/// simulates more than once. The caller must not have simulated, or started threads, itself.
void run_in_workers(std::size_t count, int parallel, const std::function<std::string(std::size_t)>& job,
                    const std::function<void(std::size_t, WorkerResult)>& take);

}  // namespace vpu
