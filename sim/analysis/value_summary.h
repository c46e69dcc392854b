#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/analysis/layer.h"

namespace vpu {

/// What went out of range among the values that a layer wrote.
struct LayerRange {
    LayerIndex layer = 0;
    std::int64_t written = 0;
    std::int64_t overflowed = 0;  ///< too large for fp16
    std::int64_t saturated = 0;   ///< cut at the end of an integer type's range
    bool quantised = false;       ///< a DPU writes its output as integers
    bool coarse_softmax = false;  ///< fp16 holds no fraction of the scores in some row
    float largest_f16 = 0;        ///< in magnitude, before rounding

    /// Even its largest value keeps fewer than 8 of fp16's 11 bits.
    [[nodiscard]] bool underflows() const { return largest_f16 > 0 && largest_f16 < 0x1p-17F; }
};

/// An output against the tensor that was expected.
struct OutputError {
    double relative_l2 = 0;  ///< infinite if only one of the two has a NaN or an infinity in some place
    double max_absolute = 0;
    double tolerance = 0;    ///< of `relative_l2`
    std::string wrong_part;  ///< a channel or element, though the whole is within the tolerance

    [[nodiscard]] bool matches() const { return relative_l2 <= tolerance && wrong_part.empty(); }
};

struct OutputSummary {
    std::string name;
    std::string type;
    std::vector<std::int64_t> shape;
    std::optional<OutputError> error;
};

/// What a run with tensors adds to a report.
struct ValueSummary {
    std::vector<OutputSummary> outputs;
    std::vector<LayerRange> ranges;  ///< of the layers that compute values, in the order in which they start
    std::optional<LayerIndex> first_overflow;
    std::optional<LayerIndex> first_underflow;
};

}  // namespace vpu
