#pragma once

#include <cmath>
#include <set>

#include "sim/device/worker/helpers.h"
#include "sim/device/worker/model.h"
#include "sim/device/worker/options.h"

namespace vpu::device {

/// What the application has done with each of its models, and their reports.
class Ledger {
public:
    Ledger(const DeviceOptions& options, Helpers& helpers) : options_(options), helpers_(helpers) {}

    /// Writes the report at once, so that it is there however the run ends. A blob that is loaded again keeps
    /// its account.
    void open_account(const Model& model);

    /// For the graph's latest run, with its simulated end. Those of one submission time are a batch.
    void add_inference(const Graph& graph, Clock::time_point submitted, Clock::time_point completed);
    void note_in_flight(const Model& model, std::int64_t inferences);
    void add_lateness(const Model& model) { ++accounts_.at(model.fingerprint).late; }

    /// For a graph that goes. If it has had several requests in flight or a power mode of its own, its report
    /// is made again with those.
    void settle(const std::shared_ptr<Graph>& graph);
    [[nodiscard]] bool is_settled() const { return unsettled_ == 0; }

    /// A JSON list of the models that have run since the last call. Each has the `report` of its slowest
    /// shapes, and if the plugin has split a batch, `batch_us` for the quickest request with the most items.
    std::string take_reports();

    /// Writes the reports again, with the totals, and gives what to tell the user.
    std::vector<std::string> close();

private:
    struct Batch {
        std::int64_t items = 0;
        Clock::duration latency{};

        [[nodiscard]] double latency_us() const {
            return std::chrono::duration<double, std::micro>(latency).count();
        }
    };

    struct Account {
        std::string name, report;
        std::map<Clock::time_point, Batch> in_flight;  ///< by the time of submission
        std::int64_t most_in_flight = 1;               ///< items
        std::pair<int, std::string> reported{1, ""};   ///< requests and power mode
        std::int64_t inferences = 0, late = 0;
        double least_us = HUGE_VAL, sum_us = 0, most_us = 0;
        std::shared_ptr<const LoneRun> untaken_run;
        Batch untaken_batch;

        [[nodiscard]] double mean_us() const { return sum_us / static_cast<double>(inferences); }
    };

    /// Moves what has ended by then into the totals.
    void count_ended(Account& account, Clock::time_point time = Clock::time_point::max()) const;
    void write_report(const Account& account, bool has_totals) const;

    const DeviceOptions& options_;
    Helpers& helpers_;
    int unsettled_ = 0;
    std::map<std::size_t, Account> accounts_;  ///< by fingerprint
    std::set<std::string> names_;
    std::vector<std::string> remarks_;
};

}  // namespace vpu::device
