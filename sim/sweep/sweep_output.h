#pragma once

#include "sim/sweep/sweep.h"

namespace vpu {

constexpr int sweep_schema = 1;

std::string sweep_csv(const Sweep& sweep);
std::string sweep_json(const Sweep& sweep);
std::string sweep_text(const Sweep& sweep);

/// Sentences on keys that made no difference.
std::vector<std::string> sweep_notices(const Sweep& sweep);

/// How many points failed and the first few causes, a line for each. Empty if none failed.
std::vector<std::string> sweep_failures(const Sweep& sweep);

}  // namespace vpu
