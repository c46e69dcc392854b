#pragma once

#include <functional>
#include <vector>

#include "models/support/error.h"
#include "sim/io/wire.h"

namespace vpu {

// SystemC elaborates once per process, so whatever simulates more than once does it in forked workers. The
// caller must not have simulated, or started threads, itself.

/// Why a worker gave nothing.
struct Failure {
    std::string message;
    bool is_hosts = false;  ///< the input is not to blame, so trying again could help
};

template <typename Value>
struct Outcome {
    Value value{};
    std::optional<Failure> failure;

    /// Refuses if it failed.
    void check() const {
        if (failure && failure->is_hosts) throw HostFault(failure->message);
        if (failure) throw BadInput(failure->message);
    }

    Value& get() {
        check();
        return value;
    }
};

class Channel;
class Child;

/// In a worker: sends what the job gives, or why it gives nothing.
void answer_job(const Channel& parent, const std::function<std::string()>& job);
/// Waits for that.
Outcome<std::string> outcome_of(Child& worker);

/// The cores that this process may use.
int available_cores();

void run_encoded_jobs(std::size_t count, int parallel, const std::function<std::string(std::size_t)>& job,
                      const std::function<void(std::size_t, Outcome<std::string>)>& take);

/// Runs `job(0)` to `job(count - 1)`, each in a process of its own and at most `parallel` at a time.
/// `on_done` sees each outcome as it arrives.
template <typename Job, typename Value = std::invoke_result_t<Job, std::size_t>>
std::vector<Outcome<Value>> in_workers(
    std::size_t count, const Job& job, int parallel = available_cores(),
    const std::type_identity_t<std::function<void(std::size_t, Outcome<Value>&)>>& on_done = {}) {
    std::vector<Outcome<Value>> outcomes(count);
    run_encoded_jobs(
        count, parallel, [&](std::size_t index) { return wire::encode(job(index)); },
        [&](std::size_t index, const Outcome<std::string>& encoded) {
            outcomes[index].failure = encoded.failure;
            if (!encoded.failure) outcomes[index].value = wire::decode<Value>(encoded.value);
            if (on_done) on_done(index, outcomes[index]);
        });
    return outcomes;
}

/// What `job` gives, or refuses, in a process of its own.
template <typename Job>
auto in_worker(const Job& job) {
    return std::move(in_workers(1, [&](std::size_t) { return job(); }).front().get());
}

}  // namespace vpu
