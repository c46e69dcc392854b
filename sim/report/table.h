#pragma once

#include <string>

#include "sim/report/report.h"

namespace vpu {

struct TableOptions {
    bool all = false;  ///< every row of a long table, not just the largest, with whole names; every finding
};

/// The report for a terminal, within 110 columns.
std::string to_table(const Report& report, const TableOptions& options = {});

std::string range_fact(double low_us, double high_us);

}  // namespace vpu
