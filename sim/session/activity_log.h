#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/timeline/events.h"
#include "sim/analysis/samples.h"

namespace vpu {

/// What happened in one window of a run, for traces and the page. The window closes when the log is full, so
/// a long run needs no more memory than a short one.
struct ActivityLog {
    static constexpr std::size_t most_activities = 20'000;
    static constexpr std::size_t most_tasks = 50'000;

    enum class Kind : std::uint8_t { request, work, blocked, firmware };

    struct Track {
        std::string group, name;
    };

    struct Activity {
        int track = 0;
        Kind kind = Kind::work;
        int model = 0, stage = 0;
        std::uint64_t request = 0;
        Picoseconds start = 0, end = 0;

        /// Another activity of the same request on the same track.
        [[nodiscard]] Activity as(Kind other, Picoseconds begins, Picoseconds ends) const {
            return {track, other, model, stage, request, begins, ends};
        }
    };

    struct Task {
        std::uint32_t inference = 0;
        Engine engine;
        std::string_view bound;
        Picoseconds start = 0, end = 0;
    };

    struct QueueLengths {
        Track track;
        std::vector<Sample> samples;
    };

    Picoseconds from = 0, until = 0;
    std::vector<Track> tracks;
    std::vector<Activity> activities;
    std::vector<QueueLengths> queues;
    std::vector<Task> tasks;                           ///< of the engines; the first of the window only
    std::map<std::uint32_t, Activity> inference_runs;  ///< for each of those inferences, its run on a PE

    std::size_t queue_samples = 0;

    int add_track(std::string group, std::string name);
    int add_queue(std::string group, std::string name);

    void add(const Activity& activity);
    void add(const TaskEvent& task);
    void add_queue_length(int queue, Picoseconds time, std::int64_t length);
    void place_inference(std::uint32_t inference, const Activity& run);
};

std::string_view name(ActivityLog::Kind kind);

}  // namespace vpu
