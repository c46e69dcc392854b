#pragma once

#include "sim/input/compiled_model.h"
#include "sim/session/board_result.h"

namespace vpu {

/// All that the report of a run on a board is made from.
struct BoardReport {
    const CompiledModel& model;
    const BoardResult& result;
};

std::string to_table(const BoardReport& report, bool all);
std::string to_json(const BoardReport& report);
/// A row for each layer of a profiled blob, or for each part of a package.
std::string to_csv(const BoardReport& report);

}  // namespace vpu
