#include "sim/study/gate/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "sim/io/text.h"
#include "sim/study/gate/baseline.h"
#include "sim/study/gate/layer_renaming.h"

namespace vpu {
namespace {

/// The row of that name, or else the sum of those that Intel's tools name after the same layer.
std::optional<MeasuredLayer> checked_layer(const Measurement& measured, const std::string& name) {
    const auto exact = std::ranges::find(measured.layers, name, &MeasuredLayer::name);
    if (exact != measured.layers.end()) return *exact;
    std::optional<MeasuredLayer> sum;
    for (const MeasuredLayer& layer : measured.layers) {
        if (plain_name(layer.name) == plain_name(name)) (sum ? *sum : sum.emplace()).add_times(layer);
    }
    return sum;
}

std::optional<double> checked_value(const Measurement& measured, const Check& check) {
    if (!check.layer) return find_metric(measured.metrics, check.metric);
    const auto layer = checked_layer(measured, *check.layer);
    return layer ? find_metric(layer->metrics(), check.metric) : std::nullopt;
}

std::string why_not_measured(const Measurement& measured, const Check& check) {
    std::vector<std::string> names;
    Metrics metrics = measured.metrics;
    if (check.layer) {
        if (measured.layers.empty()) return "a scenario has no layers to check";
        const auto layer = checked_layer(measured, *check.layer);
        if (!layer) {
            for (const MeasuredLayer& other : measured.layers) names.push_back(other.name);
            const bool unnamed = measured.names == Measurement::Names::recovered;
            return fmt::format("there is no layer {}; the nearest is {}{}", in_quotes(*check.layer),
                               in_quotes(nearest_name(*check.layer, names)),
                               unnamed ? " (only a blob compiled with profiling has the model's names)" : "");
        }
        metrics = layer->metrics();
    }
    for (const Metric& metric : metrics) names.push_back(metric.name);
    return fmt::format("there is no metric {}; choose from {}", in_quotes(check.metric),
                       fmt::join(names, ", "));
}

class Judge {
public:
    Judge(const Suite& suite, const Baseline& baseline, bool updating)
        : suite_(suite), baseline_(baseline), updating_(updating) {}

    EntryResult operator()(const SuiteEntry& entry, const Outcome<Measurement>& outcome) const {
        const Measurement& now = outcome.value;
        if (outcome.failure)
            return {entry.name, Verdict::error, {entry.place + ": " + outcome.failure->message}};
        if (!now.stall.empty()) return {entry.name, Verdict::stalled, now.stall};

        const auto stored = baseline_.find(entry.name);
        const Measurement* const before = stored == baseline_.end() ? nullptr : &stored->second;
        if (before == nullptr && !updating_ && std::ranges::any_of(entry.checks, &Check::needs_baseline)) {
            return {entry.name,
                    Verdict::error,
                    {fmt::format("it has no baseline in {}; run with --update to record one",
                                 suite_.baseline_path)}};
        }

        EntryResult result{.name = entry.name, .notes = now.notices};
        for (const Check& check : entry.checks) result.checks.push_back(judge_check(check, before, now));
        // An early baseline of one part of a package says nothing of the CPU.
        if (before != nullptr &&
            (!entry.run.workload.blob_index || find_metric(before->metrics, cpu_nodes_metric)))
            judge_placement(*before, now, result.checks);
        for (const CheckResult& check : result.checks)
            result.verdict = std::max(result.verdict, check.verdict);
        if (before != nullptr && result.verdict != Verdict::passed) explain(*before, now, result);
        return result;
    }

private:
    [[nodiscard]] CheckResult judge_check(const Check& check, const Measurement* before,
                                          const Measurement& now) const {
        const Change change{check.title(), before != nullptr ? checked_value(*before, check) : std::nullopt,
                            checked_value(now, check)};
        const auto result = [&](Verdict verdict, std::string message) {
            return CheckResult{check, change, verdict, std::move(message)};
        };
        if (!change.b) return result(Verdict::error, check.place + ": " + why_not_measured(now, check));

        const std::string is = fmt::format("{} is {:.3f}", change.name, *change.b);
        if (check.max && *change.b > *check.max)
            return result(Verdict::over_budget, fmt::format("{}, above its budget of {}", is, *check.max));
        if (check.min && *change.b < *check.min)
            return result(Verdict::over_budget, fmt::format("{}, below its minimum of {}", is, *check.min));
        if (!check.needs_baseline()) return result(Verdict::passed, "");
        if (!change.a) {
            if (updating_) return result(Verdict::updated, is + ", and had no baseline");
            return result(Verdict::error, fmt::format("{} is not in {}; run with --update to record it",
                                                      change.name, suite_.baseline_path));
        }

        const double allowed = std::max(check.tolerance_absolute.value_or(0),
                                        *change.a * check.tolerance_percent.value_or(0) / 100);
        if (std::abs(change.amount()) <= allowed) return result(Verdict::passed, "");
        const bool better = (change.amount() > 0) == more_is_better(check.metric);
        const Verdict verdict = better ? Verdict::improved : Verdict::regressed;
        return result(updating_ ? Verdict::updated : verdict,
                      fmt::format("{}, {:.3f} {} than the baseline; the tolerance is {:.3f}", is,
                                  std::abs(change.amount()), better ? "better" : "worse", allowed));
    }

    /// The NPU's figures fall when the CPU takes over some of its work, which is no gain.
    void judge_placement(const Measurement& before, const Measurement& now,
                         std::vector<CheckResult>& checks) const {
        const MovedToCpu moved = moved_to_cpu(before, now);
        if (moved.count == 0) return;
        bool is_suites_concern = false;
        for (CheckResult& own : checks) {
            is_suites_concern |= own.check.metric == cpu_nodes_metric && own.change.amount() > 0;
            if (own.verdict == Verdict::improved) own = {own.check, own.change};
        }
        if (is_suites_concern) return;
        const Check check{.metric = "moved_to_cpu", .tolerance_absolute = 0};
        checks.push_back({check,
                          {check.metric, 0, static_cast<double>(moved.count)},
                          updating_ ? Verdict::updated : Verdict::regressed,
                          updating_
                              ? "more of the model runs on the CPU"
                              : "more of the model runs on the CPU; if that is meant, run with --update"});
    }

    static void explain(const Measurement& before, const Measurement& now, EntryResult& result) {
        if (before.description != now.description)
            result.notes.push_back(
                fmt::format("The baseline was {}; this was {}.", before.description, now.description));
        if (now.layers.empty() && now.cpu_nodes.empty()) return;  // a scenario has neither
        // Longer waits change no busy time, but they show on the critical path.
        Comparison comparison;
        for (const std::string_view metric : {default_layer_metric, std::string_view("latency_us")}) {
            comparison = compare(before, now, metric);
            std::erase_if(comparison.layers, [](const Change& layer) { return layer.status() == "same"; });
            if (!comparison.layers.empty()) break;
        }
        result.layer_metric = comparison.layer_metric;
        result.moved_layers = comparison.layers;
        result.notes.insert(result.notes.end(), comparison.notes.begin(), comparison.notes.end());
        if (comparison.layers.empty() && comparison.notes.empty())
            result.notes.emplace_back("No layer moved.");
    }

    const Suite& suite_;
    const Baseline& baseline_;
    bool updating_;
};

std::vector<Outcome<Measurement>> measure_entries(const Suite& suite,
                                                  const std::vector<std::string>& overrides) {
    std::vector<PlannedRun> runs;
    for (const SuiteEntry& entry : suite.entries) {
        std::vector<std::string>& all = runs.emplace_back(entry.run).workload.config.overrides;
        all.insert(all.end(), overrides.begin(), overrides.end());
    }
    return measure_runs(runs);
}

std::string count_verdicts(const GateResult& result) {
    std::map<Verdict, int, std::greater<>> counts;
    for (const EntryResult& entry : result.entries) ++counts[entry.verdict];
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [verdict, count] : counts)
        parts.push_back(
            fmt::format("{} {}", count, verdict == Verdict::error ? "not checked" : name(verdict)));
    return fmt::format("{}: {}.", fails(result.verdict) ? "FAILED" : "Passed", fmt::join(parts, ", "));
}

/// Returns what it did, as sentences.
std::string replace_baseline(const Suite& suite, const std::vector<Outcome<Measurement>>& outcomes,
                             const Baseline& old) {
    Baseline baseline;
    for (std::size_t i = 0; i < outcomes.size(); ++i) baseline[suite.entries[i].name] = outcomes[i].value;
    write_baseline(suite.baseline_path, baseline);
    std::string account = fmt::format(" Wrote {}.", suite.baseline_path);
    for (const auto& entry : old) {
        if (!baseline.contains(entry.first))
            account += fmt::format(" Dropped {}, which is no longer in the suite.", in_quotes(entry.first));
    }
    return account;
}

}  // namespace

std::string_view name(Verdict verdict) {
    constexpr std::array names{"passed",      "improved", "updated", "regressed",
                               "over budget", "stalled",  "error"};
    return names.at(static_cast<std::size_t>(verdict));
}

GateResult run_gate(const Suite& suite, const std::vector<std::string>& overrides, bool update) {
    const Baseline baseline = read_baseline(suite.baseline_path);
    const std::vector<Outcome<Measurement>> outcomes = measure_entries(suite, overrides);
    const Judge judge(suite, baseline, update);

    GateResult result{.suite = suite.path};
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
        result.entries.push_back(judge(suite.entries[i], outcomes[i]));
        result.verdict = std::max(result.verdict, result.entries.back().verdict);
    }
    result.summary = count_verdicts(result);
    if (update) {
        result.summary += fails(result.verdict)
                              ? " The baseline was left as it was: nothing is updated until all can be."
                              : replace_baseline(suite, outcomes, baseline);
    } else if (result.verdict == Verdict::improved) {
        result.summary += " Run with --update to keep the gain.";
    }
    return result;
}

}  // namespace vpu
