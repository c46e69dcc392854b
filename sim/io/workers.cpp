#include "sim/io/workers.h"

#include <poll.h>
#include <sched.h>
#include <array>
#include <map>

#include "sim/io/child.h"

namespace vpu {

void answer_job(const Channel& parent, const std::function<std::string()>& job) {
    Outcome<std::string> outcome;
    try {
        outcome.value = job();
    } catch (const HostFault& error) {
        outcome.failure = {error.what(), true};
    } catch (const std::bad_alloc&) {
        outcome.failure = {"out of memory", true};
    } catch (const std::exception& error) {
        outcome.failure = {error.what()};
    }
    parent.send(std::array<std::string_view, 2>{wire::encode(outcome.failure), outcome.value});
}

Outcome<std::string> outcome_of(Child& worker) {
    std::optional<Message> answer = worker.channel().receive();
    if (!answer) return {.failure = Failure{"the worker process " + account_of_end(worker.wait()), true}};
    return {std::move(answer->at(1)), wire::decode<std::optional<Failure>>(answer->at(0))};
}

int available_cores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void run_encoded_jobs(std::size_t count, int parallel, const std::function<std::string(std::size_t)>& job,
                      const std::function<void(std::size_t, Outcome<std::string>)>& take) {
    std::map<std::size_t, Child> workers;
    for (std::size_t next = 0; next < count || !workers.empty();) {
        for (; next < count && std::ssize(workers) < parallel; ++next)
            workers.try_emplace(
                next, [&](const Channel& parent) { answer_job(parent, [&] { return job(next); }); });
        std::vector<pollfd> channels;
        channels.reserve(workers.size());
        for (const auto& [index, worker] : workers) channels.push_back({worker.channel().socket(), POLLIN});
        if (poll(channels.data(), channels.size(), -1) < 0) continue;

        auto worker = workers.begin();
        for (const pollfd& channel : channels) {
            if (channel.revents != 0) take(worker->first, outcome_of(worker->second));
            worker = channel.revents != 0 ? workers.erase(worker) : std::next(worker);
        }
    }
}

}  // namespace vpu
