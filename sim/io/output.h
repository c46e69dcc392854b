#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace vpu {

/// Refuses a destination that `write_output` could not write. Changes nothing; call it before the work.
void check_output(const std::string& path);

/// Replaces a file whole or not at all, keeping its permissions and any link to it. `-` is standard output;
/// devices and pipes are written through.
void write_output(const std::string& path, std::string_view content);

/// Refuses, without making it, a folder that files could not be written to.
void check_folder(const std::filesystem::path& folder);

void make_folder(const std::filesystem::path& folder);

}  // namespace vpu
