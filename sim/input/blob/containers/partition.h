#pragma once

#include <map>
#include <string>

#include "sim/input/blob/mapped_file.h"

namespace vpu {

/// The weights that a container gives to inputs of its blob, by their names.
using BoundInputs = std::map<std::string, Bytes>;

/// One of the compiled pieces of a model that a container holds.
struct Partition {
    std::string name;
    SharedBytes data;
    std::string file;   ///< where the data is, if not in the container itself
    std::string fault;  ///< why the data is missing, which matters only if this partition is chosen
    BoundInputs bound_inputs;
    Bytes weight_pool;  ///< for the init schedules of a weightless export
};

}  // namespace vpu
