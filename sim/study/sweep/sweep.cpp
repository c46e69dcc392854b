#include "sim/study/sweep/sweep.h"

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

std::vector<std::size_t> chosen_points(const SweepRequest& request, const std::vector<Axis>& axes) {
    auto count = static_cast<double>(request.inputs.size());
    for (const Axis& axis : axes) count *= static_cast<double>(axis.size());
    if (count > most_sweep_points)
        refuse("the sweep has {:.0f} points, past the limit of {}", count, most_sweep_points);
    if (request.points) return parse_point_numbers(*request.points, static_cast<std::size_t>(count));
    std::vector<std::size_t> all(static_cast<std::size_t>(count));
    std::iota(all.begin(), all.end(), 0);
    return all;
}

SweepRow row_at(std::size_t point, const std::vector<std::string>& inputs, const std::vector<Axis>& axes) {
    SweepRow row{.point = point, .settings = std::vector<Setting>(axes.size())};
    for (std::size_t axis = axes.size(); axis-- > 0;) {
        row.settings[axis] = axes[axis][point % axes[axis].size()];
        point /= axes[axis].size();
    }
    row.input = inputs[point];
    return row;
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

Sweep::Sweep(const SweepRequest& request) : axes_(parse_axes(request)) {
    for (const std::size_t point : chosen_points(request, axes_)) {
        const std::string& input = rows_.emplace_back(row_at(point, request.inputs, axes_)).input;
        subjects_.try_emplace(input, input, request.options);
    }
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
    for (const Setting& setting : row.settings) parts += setting.assignment() + '\n';
    return fingerprint_of(parts);
}

std::size_t Sweep::resume(const SweepJournal& journal) {
    std::size_t found = 0;
    for (SweepRow& row : rows_) {
        row.outcome = journal.find(journal_key(row));
        if (row.outcome) ++found;
    }
    return found;
}

bool Sweep::run(int jobs, SweepJournal* journal) {
    std::vector<SweepRow*> pending;
    for (SweepRow& row : rows_) {
        if (!row.outcome) pending.push_back(&row);
    }
    ProgressBar progress("points");
    std::size_t done = rows_.size() - pending.size();
    progress.show(done, rows_.size());
    bool is_final = true;
    in_workers(
        pending.size(),
        [&](std::size_t i) { return subjects_.at(pending[i]->input).measure(pending[i]->settings); },
        jobs > 0 ? jobs : available_cores(),
        [&](std::size_t i, Outcome<PointResult>& outcome) {
            SweepRow& row = *pending[i];
            PointResult& point = row.outcome.emplace(std::move(outcome.value));
            if (outcome.failure) point.error = outcome.failure->message;
            if (const std::string place = row.input + ": "; point.error.starts_with(place))
                point.error.erase(0, place.size());
            if (outcome.failure && outcome.failure->is_hosts) {
                is_final = false;
            } else if (journal != nullptr) {
                journal->add(journal_key(row), point);
            }
            progress.show(++done, rows_.size());
        });
    return is_final;
}

}  // namespace vpu
