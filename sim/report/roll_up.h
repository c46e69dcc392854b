#pragma once

#include "sim/analysis/analysis.h"

// Sums of the layer table's rows, by what they do and by where they are in the model.
namespace vpu {

struct RowSum {
    std::string name;
    int depth = 0;  ///< how many of the listed modules hold this one
    std::int64_t rows = 0;
    Picoseconds latency = 0;
    Usage usage;
};

/// Largest first. They sum to the whole.
std::vector<RowSum> sums_by_type(const Analysis& analysis);

/// Each row's module, as in `layer1.0.conv1`, read from its name. Empty for a row outside all of them.
std::vector<std::string> modules_of_rows(const Analysis& analysis);

/// Each module comes before those that it holds, and includes them; one that only wraps another is left out.
/// Those of depth 0 sum to the whole. Empty if no name shows a module.
std::vector<RowSum> sums_by_module(const Analysis& analysis);

}  // namespace vpu
