#include "sim/device/worker/ledger.h"

#include <fmt/format.h>

#include "models/support/words.h"
#include "sim/input/tensor_files.h"
#include "sim/io/output.h"
#include "sim/io/text.h"
#include "sim/report/document.h"

namespace vpu::device {

void Ledger::open_account(const Model& model) {
    if (accounts_.contains(model.fingerprint)) return;
    Account account{safe_file_name(model.name), model.at_bounds->report};
    for (int copy = 2; !names_.insert(fold_name(account.name)).second; ++copy)
        account.name = fmt::format("{}-{}", safe_file_name(model.name), copy);
    write_report(account);
    accounts_.emplace(model.fingerprint, std::move(account));
}

void Ledger::add_inference(const Graph& graph, Clock::time_point submitted, Clock::time_point completed) {
    Account& account = accounts_.at(graph.model.fingerprint);
    std::erase_if(account.in_flight_until, [&](Clock::time_point end) { return end <= submitted; });
    account.in_flight_until.push_back(completed);
    account.most_in_flight =
        std::max(account.most_in_flight, static_cast<int>(account.in_flight_until.size()));

    const double latency_us = std::chrono::duration<double, std::micro>(completed - submitted).count() +
                              options_.chip.host.framework.both_ways_us();
    ++account.inferences;
    account.least_us = std::min(account.least_us, latency_us);
    account.sum_us += latency_us;
    account.most_us = std::max(account.most_us, latency_us);
    if (!account.slowest_untaken || account.slowest_untaken->on_tiles < graph.latest_run->on_tiles)
        account.slowest_untaken = graph.latest_run;
}

void Ledger::settle(const std::shared_ptr<Graph>& graph) {
    Account& account = accounts_.at(graph->model.fingerprint);
    const int requests = account.most_in_flight;
    if (options_.report_folder.empty() || std::exchange(account.reported_in_flight, requests) == requests)
        return;
    ++unsettled_;
    helpers_.run([&] { return report_with_requests(graph->content, options_.chip, requests); },
                 [this, keep = graph, &account, requests](Outcome<std::string> report) {
                     --unsettled_;
                     if (!report.failure && requests == account.reported_in_flight)
                         account.report = std::move(report.value);
                 });
}

std::string Ledger::take_reports() {
    std::vector<std::string> reports;
    for (auto& [fingerprint, account] : accounts_) {
        if (const auto run = std::exchange(account.slowest_untaken, nullptr)) reports.push_back(run->report);
    }
    return fmt::format("[{}]", fmt::join(reports, ","));
}

void Ledger::write_report(const Account& account) const {
    if (options_.report_folder.empty()) return;
    Document report = Document::parse(account.report), latency_us;
    if (account.inferences > 0) {
        latency_us = {{"least", account.least_us}, {"mean", account.mean_us()}, {"most", account.most_us}};
    }
    report["application"] = {{"inferences", account.inferences},
                             {"latency_us", latency_us},
                             {"late", options_.is_timing_only ? Document(account.late) : Document()}};
    write_output(std::filesystem::path(options_.report_folder) / (account.name + ".report.json"),
                 json_document(std::move(report)));
}

std::vector<std::string> Ledger::close() const {
    std::vector<std::string> lines;
    for (const auto& [fingerprint, account] : accounts_) {
        write_report(account);
        if (account.inferences == 0) continue;
        std::string& line = lines.emplace_back(
            fmt::format("{}: {} on the NPU, with a mean simulated latency of {:.3f} ms", account.name,
                        counted(account.inferences, "inference"), account.mean_us() / 1e3));
        // A few are always late on a host that has other work, and leave a median or a p90 alone.
        if (options_.is_timing_only && account.late * 10 > account.inferences) {
            line += fmt::format(
                ". The simulator could not keep up: {} of them ended over 10% late, so the program's own "
                "stopwatch shows too much",
                account.late);
        }
    }
    std::ranges::sort(lines);
    if (lines.empty()) lines.emplace_back("the command ran nothing on the NPU");
    return lines;
}

}  // namespace vpu::device
