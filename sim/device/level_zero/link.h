#pragma once

#include <future>

#include "sim/device/level_zero/shared_memory.h"
#include "sim/io/channel.h"

namespace vpu::device {

/// An answer that may be yet to come.
template <typename Answer>
struct Pending {
    Ticket ticket = 0;
    std::shared_future<Outcome<std::string>> outcome;

    /// Blocks, and refuses as the worker did.
    [[nodiscard]] Answer get() const {
        outcome.get().check();
        return wire::decode<Answer>(outcome.get().value);
    }
};

/// The process's connection to the worker. Any thread may use it.
class Link {
public:
    /// Connects on first use, and again in a forked child. It is never destroyed, since the application's own
    /// static objects may use the device as they go.
    static Link& get();

    /// Does not wait. If the worker is gone, or goes, the answer says that the device is lost.
    template <typename What>
    Pending<typename What::Answer> ask(What what) {
        Question question{0, std::move(what)};
        auto outcome = send(question);
        return {question.ticket, std::move(outcome)};
    }

    /// Refuses if the device is lost.
    void check() const;

    SharedMemory& memory() { return memory_; }

private:
    Link();

    std::shared_future<Outcome<std::string>> send(Question& question);
    void take_replies();

    SharedMemory memory_;
    Channel channel_;
    std::mutex sending_;
    mutable std::mutex mutex_;
    std::map<Ticket, std::promise<Outcome<std::string>>> unanswered_;
    bool is_lost_ = false;
};

}  // namespace vpu::device
