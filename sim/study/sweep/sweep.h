#pragma once

#include <map>

#include "sim/study/sweep/subject.h"
#include "sim/study/sweep/sweep_journal.h"

namespace vpu {

struct SweepRequest {
    std::vector<std::string> inputs;
    std::vector<std::string> axes;      ///< each as `--vary` takes it
    std::optional<std::string> points;  ///< as `--points` takes them; all if there are none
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
    explicit Sweep(const SweepRequest& request);

    /// Takes the outcomes that the journal has for these points, and counts them.
    std::size_t resume(const SweepJournal& journal);

    /// Simulates the points that have no outcome, `jobs` at a time or with 0 on all cores. False if a worker
    /// died, so that trying again could help.
    bool run(int jobs, SweepJournal* journal);

    [[nodiscard]] const std::vector<SweepRow>& rows() const { return rows_; }
    [[nodiscard]] std::vector<std::string> keys() const;
    /// The files that each open input reads.
    [[nodiscard]] std::map<std::string, std::vector<std::string>> files() const;

private:
    [[nodiscard]] std::string journal_key(const SweepRow& row);

    std::vector<Axis> axes_;
    std::vector<SweepRow> rows_;
    std::map<std::string, Subject> subjects_;
    std::map<std::string, std::string> fingerprints_;  ///< by input; taken when a journal needs them
};

}  // namespace vpu
