#pragma once

#include "sim/report/report.h"
#include "sim/report/text_layout.h"

namespace vpu {

// The sections that the tables of blobs, packages and scenarios are put together from.

std::string layer_section(const Report& report, bool all);
/// The sums by module and by type, where they say more than the rows.
std::string roll_up_section(const Analysis& analysis, bool all);
std::string chip_fact(const ChipSummary& chip);
std::string range_fact(const Result& result);
/// In the unit that reads best.
std::string energy_text(double energy_uj);
std::string energy_facts(const Report& report);
/// The largest findings, or `all` of them. Empty if there are none.
std::string findings_text(const Analysis& analysis, bool all);
std::string output_facts(const std::vector<OutputSummary>& outputs);
/// The outputs of a run with tensors and what went out of range; empty after a run for timing alone.
std::string values_text(const Analysis& analysis, bool all);

std::string package_fact(const CompiledModel& package);
std::string package_table(const Report& report, bool all);
std::string generation_table(const Report& report, bool all);
std::string deployment_table(const Scenario& scenario, const Deployment& deployment);

}  // namespace vpu
