#pragma once

#include <map>

#include "sim/study/sweep/goal.h"
#include "sim/study/sweep/sweep_journal.h"

namespace vpu {

class ProgressBar;

constexpr int most_searched_designs = 2000;

struct SweepRequest {
    std::vector<std::string> inputs;
    std::vector<std::string> axes;                ///< each as `--vary` takes it
    std::optional<std::string> points;            ///< as `--points` takes them; all if there are none
    std::vector<std::string> goals, budgets;      ///< likewise
    std::optional<std::size_t> searched_designs;  ///< how many an optimiser may try, in place of all
    int seed = 1;
    SubjectOptions options;
};

struct SweepRow {
    std::size_t point = 0;  ///< its number in the whole sweep
    std::string input;
    std::vector<Setting> settings;
    std::optional<PointResult> outcome;  ///< empty until it has run
};

/// Each input with each combination of the keys' values. The last key changes fastest, and the input slowest.
class Sweep {
public:
    /// Refuses bad keys, values and inputs. Opens only the inputs that the chosen points need.
    explicit Sweep(SweepRequest request);

    /// Counts the points that the journal has. A search has none yet, and finds them as it goes.
    std::size_t resume(const SweepJournal& journal) { return resume(rows_, journal); }

    /// Simulates the points that have no outcome, `jobs` at a time or with 0 on all cores. False if a worker
    /// died, so that trying again could help.
    bool run(int jobs, SweepJournal* journal);

    [[nodiscard]] bool searches() const {
        return request_.searched_designs.value_or(design_count_) < design_count_;
    }
    [[nodiscard]] const std::vector<SweepRow>& rows() const { return rows_; }
    [[nodiscard]] std::vector<std::string> keys() const;
    /// The files that each open input reads.
    [[nodiscard]] std::map<std::string, std::vector<std::string>> files() const;

    /// It has no figures unless a goal, a budget or a search was asked for.
    [[nodiscard]] const Goal& goal() const { return goal_; }
    [[nodiscard]] const std::vector<Design>& best() const { return best_; }

private:
    [[nodiscard]] SweepRow row_at(std::size_t point) const;
    [[nodiscard]] std::string journal_key(const SweepRow& row);
    std::size_t resume(std::span<SweepRow> rows, const SweepJournal& journal);
    /// Of the last rows, from `first` on.
    void simulate_rows(std::size_t first, int jobs, SweepJournal* journal, ProgressBar& progress);
    void search(int jobs, SweepJournal* journal, ProgressBar& progress);
    [[nodiscard]] std::vector<Design> judge(std::span<const SweepRow> rows) const;

    SweepRequest request_;
    std::vector<Axis> axes_;
    std::size_t design_count_;
    Goal goal_;
    std::vector<SweepRow> rows_;
    std::vector<Design> best_;
    std::map<std::string, Subject> subjects_;
    std::map<std::string, std::string> fingerprints_;  ///< by input; taken when a journal needs them
    bool is_final_ = true;
};

}  // namespace vpu
