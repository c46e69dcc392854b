#pragma once

#include <string>
#include <vector>

// These fill the process's registry of custom operators.
namespace vpu::custom {

/// A `.py` file, which a Python child then serves, or a plug-in. A file that is loaded already is left out.
void load_operators(const std::string& path);

/// The operators of the Python process that started this one, and gave it this socket.
void load_callers_operators(int door);

/// Those that `load_operators` was given.
const std::vector<std::string>& loaded_files();

}  // namespace vpu::custom
