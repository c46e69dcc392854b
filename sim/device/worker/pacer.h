#pragma once

#include "sim/device/worker/helpers.h"
#include "sim/device/worker/ledger.h"
#include "sim/device/worker/tile_queue.h"

namespace vpu::device {

/// Says when each inference ends on the one chip that all share. Simulating each would be slower than the
/// chip, so a blob is simulated once alone, and once in each company in which it comes to run.
class Pacer {
public:
    struct Inference {
        std::shared_ptr<Graph> graph;
        Conditions conditions;
        /// It is called before the end, which then no longer moves, and is empty afterwards.
        std::function<void(Outcome<Completion>)> announce;
        std::shared_ptr<const LoneRun> alone;
    };
    using Queue = TileQueue<Inference>;

    Pacer(const NpuParameters& chip, Helpers& helpers, Ledger& ledger)
        : chip_(chip), helpers_(helpers), ledger_(ledger), queue_(chip.tiles) {}

    void submit(Queue::Job job) { queue_.add(std::move(job)); }

    /// Catches up with the wall clock. Gives the time at which to call it again, if no helper's answer and no
    /// submission comes first.
    Clock::time_point advance();

private:
    /// How many inferences of each model run side by side, by its fingerprint.
    using Company = std::map<std::size_t, int>;

    // These two are false while a helper is finding out what they need.
    bool start_jobs();
    bool set_slowdowns();

    /// For the jobs that have all tiles, or are near their end by then. Gives the time for the next.
    Clock::time_point announce_ends(Clock::time_point time);

    const NpuParameters& chip_;
    Helpers& helpers_;
    Ledger& ledger_;
    Queue queue_;
    /// An entry is empty while a helper simulates.
    std::map<Company, std::optional<Outcome<std::vector<double>>>> slowdowns_;
    Clock::time_point asleep_from_;
};

}  // namespace vpu::device
