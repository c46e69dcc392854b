#include "sim/report/page/shell.h"

#include <fmt/core.h>

#include "embedded/shell_page.h"

namespace vpu {
namespace {

std::string joined_files(std::span<const PageFile> files, std::string_view extension) {
    std::string text;
    for (const auto& [name, content] : files) {
        if (name.ends_with(extension)) text += fmt::format("\n/* {} */\n{}", name, content);
    }
    return text;
}

/// Only `<` can end a script element, and JSON has it only in strings, where an escape means the same.
std::string inert_json(std::string_view json) {
    std::string text;
    text.reserve(json.size());
    for (std::size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
        text.append(json.substr(0, at)).append("\\u003c");
        json.remove_prefix(at + 1);
    }
    return text.append(json);
}

}  // namespace

std::string make_page(std::span<const PageFile> files, std::string_view json) {
    const auto all = [&](std::string_view extension) {
        return joined_files(shell_page_files, extension) + joined_files(files, extension);
    };
    return fmt::format(fmt::runtime(shell_page("shell.html").value_or("")), fmt::arg("styles", all(".css")),
                       fmt::arg("scripts", all(".js")), fmt::arg("data", inert_json(json)));
}

}  // namespace vpu
