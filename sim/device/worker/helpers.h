#pragma once

#include <deque>
#include <list>

#include "sim/io/child.h"
#include "sim/io/workers.h"

// All that takes long happens in forked processes, so that the worker is always free to keep time.
namespace vpu::device {

/// A process that answers questions in their order.
class Helper {
public:
    using Then = std::function<void(Outcome<std::string>)>;

    explicit Helper(const std::function<std::string(const std::string&)>& answer);

    void ask(std::string question, Then then);

    /// It is readable when `take_answer` has work. Negative once the process has died.
    [[nodiscard]] int socket() const { return child_.channel().socket(); }
    void take_answer();

    [[nodiscard]] bool is_idle() const { return open_.empty(); }

private:
    Child child_;
    /// Only the first has been sent, so neither side can fill the socket while the other does.
    std::deque<std::pair<std::string, Then>> open_;
    std::optional<Failure> death_;
};

class Helpers {
public:
    /// It lives for as long as the caller holds it, or it has a question.
    std::shared_ptr<Helper> start(const std::function<std::string(const std::string&)>& answer) {
        return all_.emplace_back(std::make_shared<Helper>(answer));
    }

    /// Runs the job in a helper of its own, and later gives `then` the outcome.
    template <typename Job, typename Value = std::invoke_result_t<Job>>
    void run(const Job& job, const std::type_identity_t<std::function<void(Outcome<Value>)>>& then) {
        const auto decode = [then](const Outcome<std::string>& outcome) {
            then({outcome.failure ? Value() : wire::decode<Value>(outcome.value), outcome.failure});
        };
        try {
            start([&](const std::string&) { return wire::encode(job()); })->ask("", decode);
        } catch (const HostFault& fault) {
            decode({.failure = Failure{fault.what(), true}});
        }
    }

    /// Ends those that nobody needs, and gives the others.
    const std::list<std::shared_ptr<Helper>>& living() {
        all_.remove_if([](const auto& helper) { return helper.use_count() == 1 && helper->is_idle(); });
        return all_;
    }

private:
    std::list<std::shared_ptr<Helper>> all_;
};

}  // namespace vpu::device
