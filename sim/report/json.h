#pragma once

#include "sim/report/board_report.h"
#include "sim/report/document.h"
#include "sim/report/report.h"

namespace vpu {

// The JSON of each kind of report, which the pages and the CSV show too. Only this folder includes this
// header.

Document energy_fields(const Report& report);
Document model_json(const Report& report);
Document deployment_json(const Report& report);
Document board_json(const BoardReport& report);

/// The fields that only a package's report has.
Document package_fields(const Report& report);
Document package_fields(const BoardReport& report);
Document package_heading(const CompiledModel& package);

/// The same for a model of NPUW.
Document generation_fields(const Report& report);
Document plan_heading(const CompiledModel& model);

Document finding_json(const Analysis& analysis, const Finding& finding);
/// As a suite's `compile` has them, and the keywords of a call in Python.
Document compile_json(const CompileSettings& settings);
Document roll_up_fields(const Analysis& analysis);
Document latencies_json(const Latencies& latencies);
Document latency_items_json(const RunResult& run, const Analysis& analysis);

/// What the pages need beyond the report; page/run/model.js and page/scenario/main.js read it.
Document run_page_data(const Report& report);
Document scenario_page_data(const Report& report);

}  // namespace vpu
