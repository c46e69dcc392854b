#pragma once

#include <string>
#include <string_view>

namespace vpu {

/// Refuses a destination that `write_output` could not write. Changes nothing; call it before the work.
void check_output(const std::string& path);

/// Replaces a file whole or not at all, keeping its permissions and any link to it. `-` is standard output;
/// devices and pipes are written through.
void write_output(const std::string& path, std::string_view content);

}  // namespace vpu
