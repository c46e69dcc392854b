#include "sim/device/level_zero/commands.h"

// A list's commands run as it is submitted: they send its inference to the worker, and note in fences and
// events what those stand for. All waiting happens when the host asks for one of these.
namespace vpu::device {

using namespace std::chrono_literals;

/// One run of a command list.
struct Submission {
    Infer job;
    Pending<Completion> inference;  ///< the last that its commands have started or wait for
    std::vector<std::pair<std::uint64_t*, Clock::time_point Completion::*>> timestamps;
    std::atomic<bool> is_awaited = false;
};

struct CommandList {
    std::vector<std::function<void(const std::shared_ptr<Submission>&)>> commands;
    std::optional<Infer> job;
};

/// A fence or an event.
struct Signal {
    std::atomic<std::shared_ptr<Submission>> awaited;
};

struct Queue {
    int priority = 0;
    bool is_turbo = false;
    std::atomic<bool> is_background = false;

    [[nodiscard]] const char* power_mode() const {
        return is_background ? "efficient" : is_turbo ? "turbo" : "";
    }
};

namespace {

/// A sleep can end hundreds of microseconds late, above all in a virtual machine.
void pass_time_until(Clock::time_point time) {
    std::this_thread::sleep_until(time - 1ms);
    while (Clock::now() < time) std::this_thread::yield();
}

/// The plugin splits a batch into inferences that one thread submits before it waits for any, with slices of
/// one tensor as their outputs.
bool continues_batch(const Infer& job, const Submission& previous) {
    if (previous.is_awaited || job.graph != previous.job.graph) return false;
    const Region before = previous.job.arguments.back(), output = job.arguments.back();
    return output.offset > before.offset && output.offset + output.bytes == before.offset + before.bytes;
}

thread_local std::weak_ptr<const Submission> latest_of_thread;

void complete(const Submission& submission, Clock::time_point waiting_since) {
    const Completion completion = submission.inference.get();
    pass_time_until(completion.completed);
    const auto lateness = Clock::now() - std::max(completion.completed, waiting_since);
    if (lateness > (completion.completed - submission.job.submitted) / 10)
        Link::get().ask(NoteLateness{submission.job.graph});
    for (const auto& [place, moment] : submission.timestamps)
        *place = std::chrono::nanoseconds((completion.*moment).time_since_epoch()).count();
}

Status await(const Signal& signal, std::uint64_t timeout_ns) {
    const std::shared_ptr<Submission> submission = signal.awaited.load();
    if (!submission) return Status::not_ready;
    submission->is_awaited = true;
    if (submission->inference.ticket == 0) return Status::success;
    const auto now = Clock::now();
    if (timeout_ns < INT64_MAX / 2) {
        const auto limit = now + std::chrono::nanoseconds(timeout_ns);
        const auto& outcome = submission->inference.outcome;
        if (outcome.wait_until(limit) != std::future_status::ready ||
            (!outcome.get().failure && submission->inference.get().completed > limit)) {
            std::this_thread::sleep_until(limit);
            return Status::not_ready;
        }
    }
    return guarded([&] { complete(*submission, now); });
}

Status reset(Signal* signal) {
    signal->awaited.store({});
    return Status::success;
}

template <typename Command>
Status append(CommandList* list, Signal* signal, std::span<Signal*> waits, Command command) {
    return guarded([&] {
        list->commands.emplace_back([signal, command, events = std::vector(waits.begin(), waits.end())](
                                        const std::shared_ptr<Submission>& submission) {
            for (const Signal* event : events) {
                const auto earlier = event->awaited.load();
                if (earlier && earlier->inference.ticket > submission->inference.ticket)
                    submission->inference = earlier->inference;
            }
            command(*submission);
            if (signal != nullptr) signal->awaited = submission;
        });
    });
}

void no_command(Submission& /*submission*/) {}

Status set_workload_type(Queue* queue, std::uint32_t is_background) {
    queue->is_background = is_background != 0;
    return Status::success;
}

}  // namespace

Functions queue_functions() {
    static const void* const function = entry(set_workload_type);
    return &function;
}

Status append_inference(CommandList* list, Graph* graph, Handle /*profiling*/, Signal* signal,
                        std::uint32_t wait_count, Signal** waits) {
    const Status status = guarded([&] {
        if (list->job) refuse("the virtual NPU takes one inference in a command list");
        list->job = {graph->ticket, graph->take_buffers()};
    });
    if (status != Status::success) return status;
    return append(list, signal, {waits, wait_count}, [list](Submission& submission) {
        submission.job.graph = list->job->graph;
        submission.job.arguments = list->job->arguments;
        submission.job.after = submission.inference.ticket;
        if (const auto previous = latest_of_thread.lock();
            previous && continues_batch(submission.job, *previous))
            submission.job.submitted = previous->job.submitted;
        submission.inference = Link::get().ask(submission.job);
    });
}

extern "C" {

Status zeCommandListCreate(Handle /*context*/, Handle /*device*/, const abi::Head* /*description*/,
                           CommandList** list) {
    return create(list);
}
Status zeCommandListDestroy(CommandList* list) { return destroy(list); }
Status zeCommandListClose(CommandList* /*list*/) { return Status::success; }
Status zeCommandListReset(CommandList* list) {
    *list = {};
    return Status::success;
}

Status zeCommandListAppendBarrier(CommandList* list, Signal* signal, std::uint32_t count, Signal** waits) {
    return append(list, signal, {waits, count}, no_command);
}
Status zeCommandListAppendSignalEvent(CommandList* list, Signal* event) {
    return append(list, event, {}, no_command);
}
Status zeCommandListAppendWaitOnEvents(CommandList* list, std::uint32_t count, Signal** events) {
    return append(list, nullptr, {events, count}, no_command);
}
Status zeCommandListAppendEventReset(CommandList* list, Signal* event) {
    return append(list, nullptr, {}, [event](Submission& /*submission*/) { reset(event); });
}
Status zeCommandListAppendWriteGlobalTimestamp(CommandList* list, std::uint64_t* place, Signal* signal,
                                               std::uint32_t count, Signal** waits) {
    const auto moment = list->job ? &Completion::completed : &Completion::started;
    return append(list, signal, {waits, count}, [place, moment](Submission& submission) {
        submission.timestamps.emplace_back(place, moment);
    });
}

Status zeCommandListGetNextCommandIdExp(CommandList* /*list*/, const abi::Head* /*description*/,
                                        std::uint64_t* command) {
    *command = 1;
    return Status::success;
}
Status zeCommandListUpdateMutableCommandsExp(CommandList* list, const abi::Head* changes) {
    return guarded([&] {
        for (const abi::Head* link = changes->next; link != nullptr; link = link->next) {
            const auto* change = reinterpret_cast<const abi::ArgumentChange*>(link);
            list->job.value().arguments.at(change->index) = region_of(change->buffer);
        }
    });
}

Status zeCommandQueueCreate(Handle /*context*/, Handle /*device*/, const abi::QueueDescription* description,
                            Queue** queue) {
    using enum abi::QueueDescription::Priority;
    const auto* turbo = reinterpret_cast<const abi::QueueTurbo*>(description->head.next);
    return guarded([&] {
        *queue = new Queue{(description->priority == high) - (description->priority == low),
                           turbo != nullptr && turbo->is_on};
    });
}
Status zeCommandQueueDestroy(Queue* queue) { return destroy(queue); }
Status zeCommandQueueExecuteCommandLists(const Queue* queue, std::uint32_t count, CommandList** lists,
                                         Signal* fence) {
    return guarded([&] {
        if (count != 1) refuse("the virtual NPU takes one command list at a time");
        const auto submission = std::make_shared<Submission>();
        submission->job = {
            .submitted = Clock::now(), .priority = queue->priority, .power_mode = queue->power_mode()};
        for (const auto& command : lists[0]->commands) command(submission);
        latest_of_thread = submission;
        if (fence != nullptr) fence->awaited = submission;
    });
}

Status zeFenceCreate(Queue* /*queue*/, const abi::Head* /*description*/, Signal** fence) {
    return create(fence);
}
Status zeFenceDestroy(Signal* fence) { return destroy(fence); }
Status zeFenceReset(Signal* fence) { return reset(fence); }
Status zeFenceHostSynchronize(const Signal* fence, std::uint64_t timeout_ns) {
    return await(*fence, timeout_ns);
}

Status zeEventPoolCreate(Handle context, const abi::Head* /*description*/, std::uint32_t /*count*/,
                         Handle* /*devices*/, Handle* pool) {
    *pool = context;
    return Status::success;
}
Status zeEventPoolDestroy(Handle /*pool*/) { return Status::success; }
Status zeEventCreate(Handle /*pool*/, const abi::Head* /*description*/, Signal** event) {
    return create(event);
}
Status zeEventDestroy(Signal* event) { return destroy(event); }
Status zeEventHostReset(Signal* event) { return reset(event); }
Status zeEventHostSynchronize(const Signal* event, std::uint64_t timeout_ns) {
    return await(*event, timeout_ns);
}

}  // extern "C"

}  // namespace vpu::device
