#include "sim/session/recorder.h"

#include <algorithm>

#include "models/support/limits.h"

namespace vpu {
namespace {

/// An inference reads each descriptor once, and those of a huge one would fill more memory than its timeline.
constexpr TaskId tasks_per_release = 1 << 16;

/// The firmware may still be serving barriers after the final one, which is no part of the device latency.
void cut_firmware_at_device_end(Timeline& timeline) {
    const Picoseconds device_end = timeline.inference.device_end;
    for (TaskEvent& task : timeline.tasks) {
        if (task.engine.kind != EngineKind::firmware || task.end <= device_end) continue;
        task.busy -= std::min(task.busy, task.end - device_end);
        task.start = std::min(task.start, device_end);
        task.end = device_end;
    }
}

/// Drops the places of tasks that never ended, and what an earlier inference has left in its memory.
void drop_leftovers(Timeline& timeline, std::uint32_t inference) {
    std::erase_if(timeline.tasks,
                  [&](const TaskEvent& task) { return task.id == no_task || task.inference != inference; });
}

}  // namespace

Recorder::Recorder(int requests, int iterations, const Blob* blob)
    : blob_(blob),
      requests_(requests),
      steady_first_(requests == 1 ? 1 : 2 * requests),
      steady_end_(requests == 1 ? iterations : std::max(iterations - requests, 0)),
      reported_(steady_first_ < steady_end_ ? steady_end_ - 1 : iterations - 1) {}

Timeline& Recorder::timeline_of(std::uint32_t inference) {
    if (latest_ != nullptr && latest_->first == inference) return latest_->second;
    const auto [entry, is_new] = in_flight_.try_emplace(inference);
    if (is_new) std::swap(entry->second, spare_);
    latest_ = &*entry;
    return entry->second;
}

void Recorder::record(const TaskEvent& event) {
    std::vector<TaskEvent>& tasks = timeline_of(event.inference).tasks;
    if (blob_ != nullptr && event.id % tasks_per_release == 0) {
        release_pages(blob_->file);
        // Growing by steps would hold the tasks twice at each. Unused room takes only addresses.
        std::uint64_t blob_bytes = 0;
        for (const BlobSection& section : blob_->sections) blob_bytes += section.bytes;
        tasks.reserve(std::min<std::uint64_t>(blob_bytes / sizeof event, limits::tasks));
    }
    if (event.id > tasks.size()) tasks.resize(event.id);
    tasks[event.id - 1] = event;
    if (const std::size_t soon = event.id + 16; soon < tasks.size()) prefetch(&tasks[soon], sizeof event);
}

void Recorder::record(const BarrierEvent& event) { timeline_of(event.inference).barriers.push_back(event); }

void Recorder::record(const FifoEvent& event) { timeline_of(event.inference).fifos.push_back(event); }

void Recorder::record(const InferenceEvent& event) {
    ++completed_;
    last_completion_ = event.completed;
    if (event.inference == 0) first_ = latencies_of(event);
    if (steady_first_ <= event.inference && event.inference < steady_end_) steady_.add(latencies_of(event));
    Timeline& timeline = timeline_of(event.inference);
    if (event.inference == reported_) {
        drop_leftovers(timeline, event.inference);
        if (blob_ != nullptr && timeline.tasks.size() >= tasks_per_release) release_pages(blob_->file);
        timeline_ = std::move(timeline);
        timeline_.inference = event;
        cut_firmware_at_device_end(timeline_);
    } else {
        timeline.barriers.clear();
        timeline.fifos.clear();
        spare_ = std::move(timeline);
    }
    in_flight_.erase(event.inference);
    latest_ = nullptr;
}

Timeline Recorder::take_stalled_inference() {
    for (auto& [number, timeline] : in_flight_) drop_leftovers(timeline, number);
    // A fault stops the other inferences too, so this takes the one that was active last.
    const auto last_task = [](const Timeline& events) {
        return std::ranges::max_element(events.tasks, {}, &TaskEvent::end);
    };
    const auto last_end = [&](const auto& entry) {
        return entry.second.tasks.empty() ? 0 : last_task(entry.second)->end;
    };
    auto& [number, timeline] = *std::ranges::max_element(in_flight_, {}, last_end);
    InferenceEvent& inference = timeline.inference;
    inference = {.inference = number, .cold = number == 0};
    if (!timeline.tasks.empty()) {
        inference.submitted = inference.device_start = timeline.tasks.front().start;
        inference.completed = inference.device_end = last_task(timeline)->end;
        inference.last_task = last_task(timeline)->id;
    }
    return std::move(timeline);
}

void Recorder::finish(RunResult& result) {
    if (!in_flight_.empty()) timeline_ = take_stalled_inference();
    result.timeline = std::move(timeline_);
    result.first = first_;
    result.spread = steady_;
    result.simulated = std::max(last_completion_, result.timeline.inference.completed);
    if (!result.stall.empty()) return;

    if (steady_first_ < steady_end_) {
        // Little's law: unlike a count of completions, it does not depend on how the requests are phased.
        result.throughput_fps = 1e6 * requests_ * steady_.inferences / to_us(steady_.sum.end_to_end);
    } else {
        result.throughput_fps = 1e6 * completed_ / to_us(last_completion_);
        if (result.chip.pace == "cold") return;
        result.notices.emplace_back(
            "The run is too short for a steady state, so its figures include cold caches.");
    }
}

}  // namespace vpu
