#include "sim/io/user_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <span>

namespace vpu {
namespace {

namespace utf = boost::locale::utf;
using CodeRange = std::pair<utf::code_point, utf::code_point>;

/// C0 and C1; then line separators and the marks that reverse the direction of writing.
constexpr std::array<CodeRange, 4> control_codes{
    {{0, 0x1F}, {0x7F, 0x9F}, {0x2028, 0x202E}, {0x2066, 0x2069}}};

/// East Asian scripts and emoji. A table, because `wcwidth` would make the report depend on the locale.
constexpr std::array<CodeRange, 7> wide_codes{{{0x1100, 0x115F},
                                               {0x2E80, 0xA4CF},
                                               {0xAC00, 0xD7A3},
                                               {0xF900, 0xFAFF},
                                               {0xFF00, 0xFF60},
                                               {0x1F300, 0x1FAFF},
                                               {0x20000, 0x3FFFD}}};

bool is_among(std::span<const CodeRange> ranges, utf::code_point code) {
    return std::ranges::any_of(ranges,
                               [&](CodeRange range) { return code >= range.first && code <= range.second; });
}

/// True of nearly every text, which then needs no decoding.
bool is_plain_ascii(std::string_view text) {
    return std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; });
}

/// A code point, or one byte that begins none.
struct Character {
    std::string_view bytes;
    utf::code_point code = 0;

    [[nodiscard]] std::size_t width() const { return is_among(wide_codes, code) ? 2 : 1; }
};

Character take_character(std::string_view& text) {
    const auto* next = text.begin();
    const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    const bool valid = code != utf::illegal && code != utf::incomplete;
    const Character character{text.substr(0, valid ? next - text.begin() : 1), valid ? code : utf::illegal};
    text.remove_prefix(character.bytes.size());
    return character;
}

std::string escaped(std::string_view text, std::span<const CodeRange> unwanted) {
    if (is_plain_ascii(text)) return std::string(text);
    std::string result;
    while (!text.empty()) {
        const Character character = take_character(text);
        if (character.code != utf::illegal && !is_among(unwanted, character.code)) {
            result += character.bytes;
            continue;
        }
        for (const char byte : character.bytes)
            result += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(byte));
    }
    return result;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
    const bool is_ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
    return is_ascii ? std::string(text) : escaped(text, {});
}

std::string sanitised(std::string_view text) {
    return escaped(text.substr(0, text.find('\0')), std::span(control_codes).first(2));
}

std::string terminal_safe(std::string_view text) { return escaped(text, control_codes); }

std::string terminal_safe_lines(std::string_view text) {
    std::string lines;
    for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1))
        lines += terminal_safe(text.substr(0, end)) + '\n';
    return lines + terminal_safe(text);
}

std::size_t display_width(std::string_view text) {
    if (is_plain_ascii(text)) return text.size();
    std::size_t width = 0;
    while (!text.empty()) width += take_character(text).width();
    return width;
}

std::string shortened(std::string_view text, std::size_t width) {
    std::string whole = terminal_safe(text);
    std::size_t remaining = display_width(whole);
    if (remaining <= width) return whole;

    constexpr std::string_view gap = "..";
    const std::size_t room = width - std::min(width, gap.size());
    std::string head;
    std::size_t head_width = 0;
    bool head_is_full = false;
    std::string_view tail = whole;
    while (head_width + remaining > room) {
        const Character character = take_character(tail);
        remaining -= character.width();
        head_is_full |= head_width + character.width() > room / 2;
        if (head_is_full) continue;
        head += character.bytes;
        head_width += character.width();
    }
    return head.append(gap).append(tail);
}

}  // namespace vpu
