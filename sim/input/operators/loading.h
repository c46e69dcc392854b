#pragma once

#include <string>
#include <vector>

#include "models/custom_operators/custom_operator.h"

// These fill the process's registry of custom operators.
namespace vpu::custom {

/// A `.py` file, which a Python child then serves, or a plug-in. A file that is loaded already is left out.
void load_operators(const std::string& path);

/// The operators of the Python process that started this one, and gave it this socket.
void load_callers_operators(int door);

/// Those that `load_operators` was given.
const std::vector<std::string>& loaded_files();

std::string_view name(Cut cut);

/// The outputs of the call that a file of JSON describes, as JSON. The Python package asks a plug-in this
/// way.
std::string inferred_outputs(const std::string& question_path);

}  // namespace vpu::custom
