#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Words and numbers as people type them.
namespace vpu {

/// Without the blanks at both ends, no-break spaces included.
std::string_view trim_blanks(std::string_view text);

/// The spelling in which names are compared: `Clock-MHz` and `clock mhz` are both `clock_mhz`.
std::string fold_name(std::string_view name);

/// The user's text, quoted for a message: short, and on one line.
std::string in_quotes(std::string_view text);

/// The candidate that a mistyped name most likely means; empty if there is none.
std::string nearest_name(std::string_view name, const std::vector<std::string>& candidates);

/// A finite decimal or `0x` number. Takes a decimal comma, except where it could group thousands (`1,400`).
std::optional<double> parse_number(std::string_view text);

/// Whether the text is like `1,400` or, with a point for the mark, `1.400`.
bool could_group_thousands(std::string_view text, char mark);

/// What keeps the text from being a number in the range, as in "must be a number, not 'fast'"; else empty.
std::string number_problem(std::string_view text, double min, double max);
std::string integer_problem(std::string_view text, std::int64_t min, std::int64_t max);

/// true, yes, on or 1 and their opposites, in any letter case.
std::optional<bool> parse_flag(std::string_view text);

}  // namespace vpu
