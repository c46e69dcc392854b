#pragma once

#include <string>
#include <string_view>

namespace vpu {

struct Blob;

/// A hash of 128 bits, in hexadecimal.
std::string fingerprint_of(std::string_view content);

std::string fingerprint_of_file(const std::string& path);

/// Covers what the blob's container brought in from other files.
std::string fingerprint_of(const Blob& blob);

}  // namespace vpu
