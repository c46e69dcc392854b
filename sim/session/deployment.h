#pragma once

#include <optional>
#include <span>

#include "models/block/jitter.h"
#include "models/block/time_scales.h"
#include "sim/analysis/run_result.h"
#include "sim/input/scenario.h"
#include "sim/session/activity_log.h"

namespace vpu {

/// Percentiles are by nearest rank, so each is a time that occurred.
struct TimeSamples {
    std::vector<Picoseconds> sorted;

    [[nodiscard]] bool empty() const { return sorted.empty(); }
    [[nodiscard]] double mean_us() const;
    [[nodiscard]] double percentile_us(int percent) const;
};

/// Anything that can set the rate.
struct Resource {
    std::string name;
    /// `stage`, `pe`, `firmware`, `dma`, `ddr_port`, `ddr`, `link`, `host_cores` or `demand`
    std::string_view kind;
    double utilisation = 0;      ///< from 0 to 1
    std::vector<int> waits_for;  ///< resources for which it is held, and so counts as busy
};

struct Bottleneck {
    int busiest = 0;  ///< of the resources
    /// The arrivals or the requests in flight, if they set the rate because every resource has time to spare.
    std::optional<Resource> demand;
};

struct StageFigures {
    int resource = 0;
    std::int64_t served = 0;
    double blocked = 0;  ///< the share of its threads' time spent waiting for room in the next queue
    double mean_wait_us = 0, mean_work_us = 0, mean_device_us = 0;
    double mean_queue = 0;
    std::int64_t peak_queue = 0;
    bool queue_grows = false;
};

struct ModelFigures {
    std::int64_t arrived = 0, completed = 0, dropped = 0, unfinished = 0, missed_deadlines = 0;
    double throughput_fps = 0;
    TimeSamples latency, queueing;
    std::vector<StageFigures> stages;
    Bottleneck bottleneck;

    [[nodiscard]] bool is_overloaded() const {
        return std::ranges::any_of(stages, &StageFigures::queue_grows);
    }
};

struct PeFigures {
    int resource = 0;
    std::int64_t inferences = 0, switches = 0;
    double executing = 0;  ///< the share of the time with an inference on the tiles
};

struct DeviceFigures {
    double dpu_clock_mhz = 0;             ///< the mean while it is awake
    double awake = 0;                     ///< the share of the time with a job
    double power_w = 0, ddr_power_w = 0;  ///< means, with the idle time
};

/// Figures by name, which ends in their unit.
struct Metric {
    std::string name;
    double value = 0;
};
using Metrics = std::vector<Metric>;

/// What came of a scenario in its measured period.
struct Deployment {
    /// Totals such as `throughput_fps` and `p99_us`, then each model's, as in `camera.p99_us`. A latency that
    /// no request completed for is left out, so that no gate can pass on it.
    Metrics metrics;
    std::vector<ModelFigures> models;
    std::vector<DeviceFigures> devices;
    std::vector<PeFigures> pes;
    std::vector<Resource> resources;
    Bottleneck bottleneck;
    double ddr_bytes = 0;
    ActivityLog log;
    ChipSummary first_chip;          ///< as its first PE saw it
    std::vector<std::string> stall;  ///< if there is one, there are no figures
    std::vector<std::string> notices;

    [[nodiscard]] const Resource& resource_of(const Bottleneck& found) const {
        return found.demand ? *found.demand : resources[found.busiest];
    }
};

/// What sets the rate of these models, once the deployment has their figures.
Bottleneck find_bottleneck(const Scenario& scenario, const Deployment& deployment,
                           std::span<const std::size_t> models);

Metrics metrics_of(const Scenario& scenario, const Deployment& deployment);

class Datapath;

/// What may be attached to the chips of a run.
struct Instruments {
    Sink* sink = nullptr;  ///< takes every event
    Jitter jitter;
    Datapath* datapath = nullptr;  ///< without one, no tensor bytes move
    const TimeScales* time_scales = nullptr;
    /// Sees each request that a stage has served as one inference, whatever its parts. False ends the
    /// arrivals.
    std::function<bool(const InferenceEvent&)> on_request;

    /// Such a run fills no activity log and gives no figures.
    [[nodiscard]] bool are_recording() const { return sink != nullptr || on_request; }
};

/// The one place that builds a simulation and runs it. SystemC elaborates once, so a process can call this
/// once.
Deployment deploy(const Scenario& scenario, const Instruments& instruments = {});

}  // namespace vpu
