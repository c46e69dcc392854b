#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/study/gate/comparison.h"
#include "sim/study/gate/suite.h"

namespace vpu {

/// From best to worst. An `error` is something that could not be checked.
enum class Verdict : std::uint8_t { passed, improved, updated, regressed, over_budget, stalled, error };

std::string_view name(Verdict verdict);
constexpr bool fails(Verdict verdict) { return verdict >= Verdict::regressed; }

struct CheckResult {
    Check check;
    Change change;  ///< from the baseline to now
    Verdict verdict = Verdict::passed;
    std::string message;  ///< empty if it passed
};

struct EntryResult {
    std::string name;
    Verdict verdict = Verdict::passed;
    std::vector<std::string> problems;  ///< why it has no checks: an error, or the account of a stall
    std::vector<CheckResult> checks;
    std::string layer_metric;
    std::vector<Change> moved_layers;  ///< largest first; only if some check did not simply pass
    std::vector<std::string> notes;
};

struct GateResult {
    std::string suite;
    Verdict verdict = Verdict::passed;
    std::vector<EntryResult> entries;
    std::string summary;
};

/// Measures and judges every entry. With `update`, the measurements become the baseline, unless any entry
/// stalls, breaks a budget or cannot be checked.
GateResult run_gate(const Suite& suite, const std::vector<std::string>& overrides, bool update);

}  // namespace vpu
