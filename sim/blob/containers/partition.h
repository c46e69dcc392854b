#pragma once

#include <string>

#include "sim/blob/mapped_file.h"

namespace vpu {

/// One of the compiled pieces of a model that a container holds.
struct Partition {
    std::string name;
    SharedBytes data;
    std::string file;   ///< where the data is, if not in the container itself
    std::string fault;  ///< why the data is missing, which matters only if this partition is chosen
};

}  // namespace vpu
