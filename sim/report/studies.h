#pragma once

#include "sim/study/ablation.h"
#include "sim/study/gate/gate.h"
#include "sim/study/sweep/sweep.h"

namespace vpu {

// The reports of what takes several runs.

std::string gate_text(const GateResult& result);
std::string gate_markdown(const GateResult& result);
/// A test suite for each entry, and a test case for each of its checks.
std::string gate_junit(const GateResult& result);
std::string gate_json(const GateResult& result);

struct DiffSide {
    std::string path;
    Measurement measurement;
};

/// Without `all`, shows only the layers that changed most.
std::string diff_text(const DiffSide& a, const DiffSide& b, const Comparison& comparison, bool all);
std::string diff_json(const DiffSide& a, const DiffSide& b, const Comparison& comparison);

std::string sweep_text(const Sweep& sweep);
/// Empty without a goal, or if no design meets it.
std::string best_designs_text(const Sweep& sweep);
std::string sweep_csv(const Sweep& sweep);
std::string sweep_json(const Sweep& sweep);
std::string sweep_html(const Sweep& sweep);
/// Sentences on keys that made no difference.
std::vector<std::string> sweep_notices(const Sweep& sweep);
/// How many points failed and the first few causes, a line for each, and whether no design meets the goal.
/// Empty if all is well.
std::vector<std::string> sweep_failures(const Sweep& sweep);

std::string passes_text();
std::string ablation_text(const compiler::Ablation& ablation, const compiler::PassChoice& passes);

}  // namespace vpu
