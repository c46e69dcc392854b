#include "sim/input/built_in_yaml.h"

#include "sim/io/text.h"

namespace vpu {
namespace {

/// Takes what comes before `end` off the text, and `end` too.
std::string_view take_until(std::string_view& text, char end) {
    const std::string_view taken = text.substr(0, text.find(end));
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return taken;
}

}  // namespace

YamlNode parse_built_in(std::string_view text, const std::string& source) {
    constexpr std::size_t indent_step = 2;
    std::vector<std::pair<std::string, std::string>> values;
    std::vector<std::string> prefixes{""};  // by depth
    while (!text.empty()) {
        std::string_view line = take_until(text, '\n');
        line = take_until(line, '#');
        const std::size_t indent = line.find_first_not_of(' ');
        if (indent == std::string_view::npos) continue;
        line.remove_prefix(indent);
        prefixes.resize(indent / indent_step + 1);
        const std::string path = prefixes.back() + std::string(take_until(line, ':'));

        if (std::string_view value = trim_blanks(line); value.empty()) {
            prefixes.push_back(path + '.');
        } else if (value.starts_with('{')) {
            for (value = value.substr(1, value.size() - 2); !value.empty();) {
                std::string key = path + '.';
                key += trim_blanks(take_until(value, ':'));
                values.emplace_back(std::move(key), trim_blanks(take_until(value, ',')));
            }
        } else if (value == ">-") {
            std::string& folded = values.emplace_back(path, "").second;
            while (text.starts_with(' '))
                (folded += folded.empty() ? "" : " ") += trim_blanks(take_until(text, '\n'));
        } else {
            values.emplace_back(path, value);
        }
    }
    return YamlNode::flat_map(source, std::move(values));
}

}  // namespace vpu
