#include "sim/study/sweep/sweep.h"

#include <filesystem>
#include <numeric>
#include <random>
#include <set>

#include "models/custom_operators/custom_operator.h"
#include "models/shave/kernel_table.h"
#include "models/support/error.h"
#include "sim/input/parameters.h"
#include "sim/io/progress.h"
#include "sim/io/text.h"
#include "sim/io/workers.h"
#include "sim/study/sweep/fingerprint.h"
#include "sim/study/sweep/search.h"

namespace vpu {
namespace {

std::vector<Axis> parse_axes(const SweepRequest& request) {
    NpuParameters any_chip;
    const ParameterTable table = table_of(any_chip);
    std::set<std::string> fixed, varied;
    for (const std::string_view assignment : request.options.workload.config.overrides)
        fixed.insert(fold_name(trim_blanks(assignment.substr(0, assignment.find('=')))));

    std::vector<Axis> axes;
    for (const std::string& text : request.axes) {
        const std::string& key = axes.emplace_back(parse_axis(text, table)).front().key;
        if (fixed.contains(fold_name(key))) refuse("{} is given to both --set and --vary", key);
        if (!varied.insert(key).second)
            refuse("--vary: {} is given twice; join its values with a comma", key);
    }
    return axes;
}

std::size_t count_designs(const SweepRequest& request, const std::vector<Axis>& axes) {
    constexpr double most_numbered_points = 1e15;
    const auto inputs = static_cast<double>(request.inputs.size());
    double designs = 1;
    for (const Axis& axis : axes) designs *= static_cast<double>(axis.size());
    const double simulated =
        inputs * (request.searched_designs ? std::min(designs, static_cast<double>(*request.searched_designs))
                                           : designs);
    if (simulated > most_sweep_points) {
        refuse("the sweep has {:.0f} points, past the limit of {}{}", simulated, most_sweep_points,
               request.searched_designs ? "" : "; --search tries only some");
    }
    if (inputs * designs > most_numbered_points)
        refuse("the search has {:.3g} points to choose from, past the limit of {:g}", inputs * designs,
               most_numbered_points);
    return static_cast<std::size_t>(designs);
}

std::vector<std::size_t> chosen_points(const SweepRequest& request, std::size_t count) {
    if (request.points) return parse_point_numbers(*request.points, count);
    std::vector<std::size_t> all(count);
    std::iota(all.begin(), all.end(), 0);
    return all;
}

Goal goal_of(const SweepRequest& request) {
    Goal goal = Goal::parse(request.goals, request.budgets);
    if (goal.figures.empty() && (request.searched_designs || !goal.budgets.empty()))
        goal.figures = {holds_scenario(request.inputs.front()) ? "p99_us" : "end_to_end_us", "energy_uj",
                        "area_mm2"};
    if (goal.figures.empty() || !std::ranges::all_of(request.inputs, holds_scenario)) return goal;
    // A design that leaves work undone would look fast and frugal.
    for (const char* undone : {"overloaded", "dropped"}) {
        if (std::ranges::count(goal.figures, undone) +
                std::ranges::count(goal.budgets, undone, &Metric::name) ==
            0)
            goal.budgets.push_back({undone, 0});
    }
    return goal;
}

/// Custom operators' costs are in their files. One that the calling process defines matches no earlier run.
std::string operators_fingerprint() {
    std::string parts;
    for (const auto& [key, known] : custom::operators())
        parts += key + (known.file.empty() ? std::to_string(std::random_device()())
                                           : fingerprint_of_file(known.file));
    return parts;
}

}  // namespace

Sweep::Sweep(SweepRequest request)
    : request_(std::move(request)),
      axes_(parse_axes(request_)),
      design_count_(count_designs(request_, axes_)),
      goal_(goal_of(request_)) {
    const auto open = [&](const std::string& input) {
        if (const auto [subject, is_new] = subjects_.try_emplace(input, input, request_.options); is_new)
            subject->second.check_axes(axes_);
    };
    if (searches()) {
        std::ranges::for_each(request_.inputs, open);
        return;
    }
    for (const std::size_t point : chosen_points(request_, request_.inputs.size() * design_count_))
        open(rows_.emplace_back(row_at(point)).input);
}

SweepRow Sweep::row_at(std::size_t point) const {
    SweepRow row{.point = point, .settings = std::vector<Setting>(axes_.size())};
    for (std::size_t axis = axes_.size(); axis-- > 0;) {
        row.settings[axis] = axes_[axis][point % axes_[axis].size()];
        point /= axes_[axis].size();
    }
    row.input = request_.inputs[point];
    return row;
}

std::vector<std::string> Sweep::keys() const {
    std::vector<std::string> keys;
    keys.reserve(axes_.size());
    for (const Axis& axis : axes_) keys.push_back(axis.front().key);
    return keys;
}

std::map<std::string, std::vector<std::string>> Sweep::files() const {
    std::map<std::string, std::vector<std::string>> files;
    for (const auto& [input, subject] : subjects_) files[input] = subject.files();
    return files;
}

std::string Sweep::journal_key(const SweepRow& row) {
    // The program's bytes, since builds of one version can differ.
    static const std::string program =
        fingerprint_of_file("/proc/self/exe") + operators_fingerprint() + fingerprint_of(learned_kernels());
    std::string& input = fingerprints_[row.input];
    if (input.empty()) input = fingerprint_of(subjects_.at(row.input).fingerprint());
    std::string parts = program + input;
    for (const Setting& setting : row.settings) {
        parts += setting.assignment() + '\n';
        // A scenario's key can name a file, which its fingerprint does not cover.
        std::error_code ignored;
        if (std::filesystem::is_regular_file(setting.text(), ignored))
            parts += fingerprint_of_file(setting.text());
    }
    return fingerprint_of(parts);
}

std::size_t Sweep::resume(std::span<SweepRow> rows, const SweepJournal& journal) {
    std::size_t found = 0;
    for (SweepRow& row : rows) {
        row.outcome = journal.find(journal_key(row));
        if (row.outcome) ++found;
    }
    return found;
}

void Sweep::simulate_rows(std::size_t first, int jobs, SweepJournal* journal, ProgressBar& progress) {
    std::vector<SweepRow*> pending;
    for (SweepRow& row : std::span(rows_).subspan(first)) {
        if (row.outcome) {
            goal_.check_names(*row.outcome, row.input);
        } else {
            pending.push_back(&row);
        }
    }
    const std::size_t total =
        searches() ? request_.searched_designs.value_or(0) * request_.inputs.size() : rows_.size();
    std::size_t done = rows_.size() - pending.size();
    progress.show(done, total);
    in_workers(
        pending.size(),
        [&](std::size_t i) { return subjects_.at(pending[i]->input).measure(pending[i]->settings); },
        jobs > 0 ? jobs : available_cores(),
        [&](std::size_t i, Outcome<PointResult>& outcome) {
            SweepRow& row = *pending[i];
            PointResult& point = row.outcome.emplace(std::move(outcome.value));
            goal_.check_names(point, row.input);
            if (outcome.failure) point.error = outcome.failure->message;
            if (const std::string place = row.input + ": "; point.error.starts_with(place))
                point.error.erase(0, place.size());
            if (outcome.failure && outcome.failure->is_hosts) {
                is_final_ = false;
            } else if (journal != nullptr) {
                journal->add(journal_key(row), point);
            }
            progress.show(++done, total);
        });
}

/// The rows have each design once for each input, in the same order.
std::vector<Design> Sweep::judge(std::span<const SweepRow> rows) const {
    std::vector<Design> designs(rows.size() / request_.inputs.size());
    for (std::size_t first = 0; first < designs.size(); ++first) {
        std::vector<const PointResult*> points;
        for (std::size_t row = first; row < rows.size(); row += designs.size())
            points.push_back(&rows[row].outcome.value());
        goal_.judge(designs[first] = {rows[first].point, rows[first].settings}, points);
    }
    return designs;
}

void Sweep::search(int jobs, SweepJournal* journal, ProgressBar& progress) {
    search_designs(axes_, goal_, request_.searched_designs.value_or(0), request_.seed,
                   [&](const std::vector<std::size_t>& designs) {
                       const std::size_t first = rows_.size();
                       for (std::size_t input = 0; input < request_.inputs.size(); ++input) {
                           for (const std::size_t design : designs)
                               rows_.push_back(row_at(input * design_count_ + design));
                       }
                       const std::span round = std::span(rows_).subspan(first);
                       if (journal != nullptr) resume(round, *journal);
                       simulate_rows(first, jobs, journal, progress);
                       return judge(round);
                   });
    std::ranges::sort(rows_, {}, &SweepRow::point);
}

bool Sweep::run(int jobs, SweepJournal* journal) {
    ProgressBar progress("points");
    searches() ? search(jobs, journal, progress) : simulate_rows(0, jobs, journal, progress);
    if (!goal_.figures.empty()) best_ = goal_.front_of(judge(rows_));
    return is_final_;
}

}  // namespace vpu
