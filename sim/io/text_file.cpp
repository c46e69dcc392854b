#include "sim/io/text_file.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <system_error>

#include "models/support/error.h"

namespace vpu {
namespace {

/// Nothing if the bytes are not valid in that encoding.
std::optional<std::string> convert_to_utf8(std::string bytes, const char* encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
    std::string text(3 * bytes.size(), '\0');
    char* from = bytes.data();
    char* to = text.data();
    std::size_t unread = bytes.size();
    std::size_t room = text.size();
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    if (unread != 0) return std::nullopt;
    text.resize(text.size() - room);
    return text;
}

std::optional<std::string> detect_and_convert(std::string_view bytes) {
    std::string copy(bytes);
    if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte > 0 && byte < 0x80; })) return copy;
    const auto high_bytes_are_zero = [&](std::size_t first) {
        return bytes.size() >= 4 && bytes[first] == 0 && bytes[first + 2] == 0;
    };
    if (bytes.starts_with("\xff\xfe") || high_bytes_are_zero(1)) return convert_to_utf8(copy, "UTF-16LE");
    if (bytes.starts_with("\xfe\xff") || high_bytes_are_zero(0)) return convert_to_utf8(copy, "UTF-16BE");
    if (auto text = convert_to_utf8(copy, "UTF-8")) return text;
    return convert_to_utf8(copy, "WINDOWS-1252");
}

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view source) {
    if (bytes.starts_with("PK\x03\x04")) {
        refuse("{} is a workbook or a zip archive: save it as plain text", source);
    }
    const std::optional<std::string> converted = detect_and_convert(bytes);
    if (!converted || converted->find('\0') != std::string::npos) {
        refuse("{} is not a text file in UTF-8 or UTF-16", source);
    }
    std::string_view rest = *converted;
    constexpr std::string_view byte_order_mark = "\ufeff";
    while (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
    if (rest.ends_with('\x1a')) rest.remove_suffix(1);  // the end mark that Windows' `copy` appends

    std::string text;
    text.reserve(rest.size());
    char previous = 0;
    for (const char letter : rest) {
        if (letter != '\n' || previous != '\r') text.push_back(letter == '\r' ? '\n' : letter);
        previous = letter;
    }
    return text;
}

std::string read_text_file(const std::string& path, std::size_t limit_bytes) {
    if (path.empty()) refuse("the name of a file to read is empty");
    const bool piped = path == "-";
    const std::string source = piped ? "standard input" : path;
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(
        piped ? nullptr : std::fopen(path.c_str(), "rb"), &std::fclose);
    std::FILE* const file = piped ? stdin : opened.get();

    std::string bytes;
    std::array<char, 16384> block{};
    while (file != nullptr && std::feof(file) == 0 && std::ferror(file) == 0) {
        bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file));
        if (bytes.size() > limit_bytes)
            refuse("{} is larger than the limit of {} bytes", source, limit_bytes);
    }
    if (file == nullptr || std::ferror(file) != 0) {
        refuse("cannot read {}: {}", source, std::generic_category().message(errno));
    }
    return decode_text(bytes, source);
}

}  // namespace vpu
