#pragma once

#include <string>
#include <string_view>

// Names come from users' models, and can hold any bytes.
namespace vpu {

/// Valid UTF-8: each byte that is not becomes `\xNN`.
std::string valid_utf8(std::string_view text);

/// Valid UTF-8 on one line that cannot steer a terminal: control characters become `\xNN` too.
std::string terminal_safe(std::string_view text);

/// The same for a text of several lines.
std::string terminal_safe_lines(std::string_view text);

/// The text before the first zero, safe for a terminal and for JSON: control characters and bytes that are
/// not UTF-8 become `\xNN`.
std::string sanitised(std::string_view text);

/// `sanitised`, cut to a length that suits a message.
inline std::string printable_name(std::string_view text) { return sanitised(text.substr(0, 256)); }

/// The terminal columns that printable text takes.
std::size_t display_width(std::string_view text);

/// Printable text of at most `width` columns. A longer one loses its middle, since names differ at both ends.
std::string shortened(std::string_view text, std::size_t width);

}  // namespace vpu
