#pragma once

#include "sim/io/json.h"
#include "sim/report/report.h"

namespace vpu {

// The JSON of each kind of report, which the pages and the CSV show too. Only this folder includes this
// header.

Json model_json(const Report& report);
Json deployment_json(const Report& report);

/// The fields that only a package's report has.
Json package_fields(const Report& report);
Json package_heading(const CompiledModel& package);

Json latencies_json(const Latencies& latencies);
Json latency_items_json(const RunResult& run, const Analysis& analysis);

/// What the pages need beyond the report; page/run/model.js and page/scenario/main.js read it.
Json run_page_data(const Report& report);
Json scenario_page_data(const Report& report);

}  // namespace vpu
