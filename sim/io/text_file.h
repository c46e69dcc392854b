#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "models/support/limits.h"

namespace vpu {

/// A file's text as `decode_text` gives it; `-` is standard input. Refuses a file above the limit.
std::string read_text_file(const std::string& path, std::size_t limit_bytes = limits::text_file_bytes);

/// UTF-8 with `\n` line ends and no byte order mark. Nothing is guessed: the bytes are UTF-16 if they have
/// its mark, and else are taken as `valid_utf8` does. Refuses binary data.
std::string decode_text(std::string_view bytes, std::string_view source);

/// The first visible one in ASCII, if it is a regular file that starts as text. No blob or package does.
std::optional<char> first_letter_of_text(const std::string& path);

}  // namespace vpu
