#include "sim/io/text_file.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <system_error>

#include "models/support/error.h"
#include "sim/io/user_text.h"

namespace vpu {
namespace {

bool has_utf16_mark(std::string_view bytes) {
    return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

std::string from_utf16(std::string bytes, std::string_view source) {
    std::string text(2 * bytes.size(), '\0');
    char *from = bytes.data(), *to = text.data();
    std::size_t unread = bytes.size(), room = text.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    if (unread != 0) refuse("{} is marked as UTF-16, but is not", source);
    return text.erase(text.size() - room);
}

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view source) {
    if (bytes.starts_with("PK\x03\x04"))
        refuse("{} is a workbook or a zip archive: save it as plain text", source);
    const std::string converted =
        has_utf16_mark(bytes) ? from_utf16(std::string(bytes), source) : valid_utf8(bytes);
    if (converted.find('\0') != std::string::npos) refuse("{} is not a text file: save it as UTF-8", source);
    std::string_view rest = converted;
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

std::optional<char> first_letter_of_text(const std::string& path) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
    std::string head(4096, '\0');
    head.resize(std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
    const auto is_control = [](unsigned char byte) {
        return byte < ' ' && std::isspace(byte) == 0 && byte != '\x1a';
    };
    if (head.empty() || (!has_utf16_mark(head) && std::ranges::any_of(head, is_control))) return std::nullopt;
    const auto first =
        std::ranges::find_if(head, [](unsigned char byte) { return byte > ' ' && byte < 0x80; });
    return first == head.end() ? ' ' : *first;
}

}  // namespace vpu
