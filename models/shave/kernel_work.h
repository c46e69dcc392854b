#pragma once

#include <optional>
#include <string_view>

#include "models/timeline/events.h"

namespace vpu {

/// What a kernel loops over. Counts are real numbers, so that no tensor's size can overflow them.
struct KernelWork {
    double rows = 0;
    double row_elements = 0;
    double items = 0;           ///< what its scalar code handles one at a time
    double restarts = 0;        ///< of its vector loop, where an operand is broadcast
    bool reduces_rows = true;   ///< false if it combines rows with each other, lane by lane
    bool is_usual_form = true;  ///< the axis and layout are those for which such kernels were measured
};

/// How a kind of kernel covers its tensors. The call has at least one.
using KernelWalk = KernelWork (*)(const ShaveCall& call, const DdrReader& read);

/// By its name in the tables of configs/shave; null if there is none.
KernelWalk walk_named(std::string_view name);

double element_count(const ShaveTensor& tensor);

const ShaveTensor& first_output(const ShaveCall& call);

}  // namespace vpu
