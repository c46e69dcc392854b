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

    /// For the graph's latest run, with its simulated end.
    void add_inference(const Graph& graph, Clock::time_point submitted, Clock::time_point completed);
    void add_lateness(const Model& model) { ++accounts_.at(model.fingerprint).late; }

    /// For a graph that goes. If it has had several requests in flight, its report is made again with as
    /// many.
    void settle(const std::shared_ptr<Graph>& graph);
    [[nodiscard]] bool is_settled() const { return unsettled_ == 0; }

    /// A JSON list with a report for each model that has run since the last call, at its slowest shapes.
    std::string take_reports();

    /// Writes the reports again, with the totals, and gives what to tell the user.
    [[nodiscard]] std::vector<std::string> close() const;

private:
    struct Account {
        std::string name, report;
        std::shared_ptr<const LoneRun> slowest_untaken;
        std::int64_t inferences = 0, late = 0;
        double least_us = HUGE_VAL, sum_us = 0, most_us = 0;
        std::vector<Clock::time_point> in_flight_until;
        int most_in_flight = 1, reported_in_flight = 1;

        [[nodiscard]] double mean_us() const { return sum_us / static_cast<double>(inferences); }
    };

    void write_report(const Account& account) const;

    const DeviceOptions& options_;
    Helpers& helpers_;
    int unsettled_ = 0;
    std::map<std::size_t, Account> accounts_;  ///< by fingerprint
    std::set<std::string> names_;
};

}  // namespace vpu::device
