#include "sim/device/worker/ledger.h"

#include <fmt/format.h>

#include "models/support/limits.h"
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
    write_report(account, false);
    accounts_.emplace(model.fingerprint, std::move(account));
}

void Ledger::count_ended(Account& account, Clock::time_point time) const {
    std::erase_if(account.in_flight, [&](const auto& request) {
        const auto& [submitted, batch] = request;
        if (submitted + batch.latency > time) return false;
        ++account.inferences;
        account.least_us = std::min(account.least_us, batch.latency_us());
        account.sum_us += batch.latency_us();
        account.most_us = std::max(account.most_us, batch.latency_us());
        Batch& kept = account.untaken_batch;
        if (std::pair(batch.items, kept.latency) > std::pair(kept.items, batch.latency)) kept = batch;
        return true;
    });
}

void Ledger::add_inference(const Graph& graph, Clock::time_point submitted, Clock::time_point completed) {
    Account& account = accounts_.at(graph.model.fingerprint);
    count_ended(account, submitted);
    Batch& batch = account.in_flight[submitted];
    batch = {batch.items + 1, std::max(batch.latency, completed - submitted)};
    std::int64_t items = 0;
    for (const auto& [since, other] : account.in_flight) items += since <= submitted ? other.items : 0;
    note_in_flight(graph.model, items);
    if (!account.untaken_run || account.untaken_run->on_tiles < graph.latest_run->on_tiles)
        account.untaken_run = graph.latest_run;
}

void Ledger::note_in_flight(const Model& model, std::int64_t inferences) {
    std::int64_t& most = accounts_.at(model.fingerprint).most_in_flight;
    most = std::clamp<std::int64_t>(inferences, most, limits::requests);
}

void Ledger::settle(const std::shared_ptr<Graph>& graph) {
    Account& account = accounts_.at(graph->model.fingerprint);
    const std::pair wanted(static_cast<int>(account.most_in_flight), graph->latest_power_mode);
    if (options_.report_folder.empty() || std::exchange(account.reported, wanted) == wanted) return;
    ++unsettled_;
    helpers_.run(
        [&] { return report_with_requests(graph->content, options_.chip, wanted.first, wanted.second); },
        [this, keep = graph, &account, wanted](Outcome<std::string> report) {
            --unsettled_;
            if (report.failure)
                remarks_.push_back(
                    fmt::format("{}: its report is of one request in the config's power mode, since {}",
                                account.name, report.failure->message));
            if (!report.failure && wanted == account.reported) account.report = std::move(report.value);
        });
}

std::string Ledger::take_reports() {
    std::vector<std::string> reports;
    for (auto& [fingerprint, account] : accounts_) {
        count_ended(account);
        const auto run = std::exchange(account.untaken_run, nullptr);
        const Batch batch = std::exchange(account.untaken_batch, {});
        if (!run) continue;
        reports.push_back(fmt::format(R"({{"report": {}, "batch_us": {}}})", run->report,
                                      batch.items > 1 ? batch.latency_us() : 0));
    }
    return fmt::format("[{}]", fmt::join(reports, ","));
}

void Ledger::write_report(const Account& account, bool has_totals) const {
    if (options_.report_folder.empty()) return;
    Document report = Document::parse(account.report), latency_us;
    if (account.inferences > 0) {
        latency_us = {{"least", account.least_us}, {"mean", account.mean_us()}, {"most", account.most_us}};
    }
    report["application"] = {{"inferences", account.inferences},
                             {"latency_us", latency_us},
                             {"late", options_.is_timing_only ? Document(account.late) : Document()}};
    if (!has_totals) report["application"] = nullptr;
    write_output(std::filesystem::path(options_.report_folder) / (account.name + ".report.json"),
                 json_document(std::move(report)));
}

std::vector<std::string> Ledger::close() {
    std::vector<std::string> lines;
    for (auto& [fingerprint, account] : accounts_) {
        count_ended(account);
        write_report(account, true);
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
    if (lines.empty() && options_.call_folder.empty())
        lines.emplace_back("the command ran nothing on the NPU");
    lines.insert(lines.end(), remarks_.begin(), remarks_.end());
    return lines;
}

}  // namespace vpu::device
