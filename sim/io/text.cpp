#include "sim/io/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>

namespace vpu {
namespace {

bool only_digits(std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
        }
    }
    return row.back();
}

}  // namespace

std::string_view trim_blanks(std::string_view text) {
    for (std::size_t before = 0; before != text.size();) {
        before = text.size();
        for (const std::string_view blank : {" ", "\t", "\n", "\r", "\u00a0"}) {
            if (text.starts_with(blank)) text.remove_prefix(blank.size());
            if (text.ends_with(blank)) text.remove_suffix(blank.size());
        }
    }
    return text;
}

std::string fold_name(std::string_view name) {
    std::string folded(trim_blanks(name));
    for (char& letter : folded) {
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
        if (letter == '-' || letter == ' ') letter = '_';
    }
    return folded;
}

std::string in_quotes(std::string_view text) {
    std::size_t length = std::min<std::size_t>(text.size(), 80);
    const auto inside_character = [&] { return (static_cast<unsigned char>(text[length]) & 0xc0) == 0x80; };
    while (length > 0 && length < text.size() && inside_character()) --length;
    std::string shown(text.substr(0, length));
    std::ranges::replace_if(
        shown, [](unsigned char letter) { return letter < ' '; }, ' ');
    return fmt::format("'{}{}'", shown, length < text.size() ? "..." : "");
}

std::string nearest_name(std::string_view name, const std::vector<std::string>& candidates) {
    const std::string typed = fold_name(name.substr(0, 200));
    std::string nearest;
    std::pair least(true, std::numeric_limits<std::size_t>::max());
    for (const std::string& candidate : candidates) {
        const std::string folded = fold_name(candidate);
        // A name that only lacks its section, its unit or its last part is nearer than any misspelling.
        const bool lacks_an_end = folded.ends_with('.' + typed) || folded.starts_with(typed + '_') ||
                                  folded.starts_with(typed + '.');
        const std::pair distance(!lacks_an_end, edit_distance(typed, folded));
        if (distance < least) {
            least = distance;
            nearest = candidate;
        }
    }
    return nearest;
}

std::optional<double> parse_number(std::string_view text) {
    text = trim_blanks(text);
    if (could_group_thousands(text, ',')) return std::nullopt;
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    std::string digits(text);
    std::ranges::replace(digits, ',', '.');
    const char* const end = digits.data() + digits.size();

    double number = 0;
    std::from_chars_result result{};
    if (digits.starts_with("0x") || digits.starts_with("0X")) {
        std::uint64_t whole = 0;
        result = std::from_chars(digits.data() + 2, end, whole, 16);
        number = static_cast<double>(whole);
    } else {
        result = std::from_chars(digits.data(), end, number);
    }
    if (result.ec != std::errc() || result.ptr != end || !std::isfinite(number)) return std::nullopt;
    return number;
}

bool could_group_thousands(std::string_view text, char mark) {
    if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
    const std::size_t at = text.find(mark);
    return at <= 3 && text.size() == at + 4 && text[0] != '0' && only_digits(text.substr(0, at)) &&
           only_digits(text.substr(at + 1));
}

std::string number_problem(std::string_view text, double min, double max) {
    text = trim_blanks(text);
    if (text.empty()) return "must be a number, but is empty";
    if (could_group_thousands(text, ',')) {
        const std::size_t comma = text.find(',');
        return fmt::format("is ambiguous as '{0},{1}': write {0}{1} or {0}.{1}0", text.substr(0, comma),
                           text.substr(comma + 1));
    }
    const std::optional<double> value = parse_number(text);
    if (!value) return "must be a number, not " + in_quotes(text);
    if (*value >= min && *value <= max) return "";
    if (max == std::numeric_limits<double>::max())
        return fmt::format("must be at least {}, not {}", min, *value);
    return fmt::format("must be between {} and {}, not {}", min, max, *value);
}

std::string integer_problem(std::string_view text, std::int64_t min, std::int64_t max) {
    const std::optional<double> value = parse_number(text);
    if (value && *value != std::floor(*value)) return fmt::format("must be a whole number, not {}", *value);
    constexpr double largest_exact = 0x1p53 - 1;
    return number_problem(text, std::max(static_cast<double>(min), -largest_exact),
                          std::min(static_cast<double>(max), largest_exact));
}

std::optional<bool> parse_flag(std::string_view text) {
    const std::string word = fold_name(text);
    if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
    if (word == "false" || word == "no" || word == "off" || word == "0") return false;
    return std::nullopt;
}

}  // namespace vpu
