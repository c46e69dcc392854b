#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/input/config.h"

namespace vpu {
namespace {

/// fmt's escapes are all YAML's too.
std::string yaml_scalar(const std::string& text) { return fmt::format("{:?}", text); }
std::string yaml_scalar(auto number_or_flag) { return fmt::format("{}", number_or_flag); }

std::string parameter_comment(const Parameter& row) {
    if (!row.choices.empty()) return fmt::format("{} [{}]", row.meaning, fmt::join(row.choices, ", "));
    if (std::holds_alternative<bool*>(row.value) || std::holds_alternative<std::string*>(row.value)) {
        return std::string(row.meaning);
    }
    return fmt::format("{} ({} to {})", row.meaning, row.min, row.max);
}

/// Prints the rows whose keys start with the prefix. Each section appears once, where its first row is.
void print_section(const std::vector<Parameter>& rows, const std::string& prefix, std::string& yaml) {
    const std::string indent(2 * static_cast<std::size_t>(std::ranges::count(prefix, '.')), ' ');
    std::vector<std::string> printed;
    for (const Parameter& row : rows) {
        if (!row.key.starts_with(prefix)) continue;
        const std::size_t dot = row.key.find('.', prefix.size());
        const std::string name = row.key.substr(prefix.size(), dot - prefix.size());
        if (dot == std::string::npos) {
            const std::string value =
                std::visit([](auto* member) { return yaml_scalar(*member); }, row.value);
            yaml += fmt::format("{:<38}  # {}\n", fmt::format("{}{}: {}", indent, name, value),
                                parameter_comment(row));
        } else if (std::ranges::count(printed, name) == 0) {
            printed.push_back(name);
            yaml += fmt::format("{}{}:\n", prefix.empty() ? "\n" : indent, name);
            print_section(rows, prefix + name + '.', yaml);
        }
    }
}

}  // namespace

std::string config_to_yaml(const ParameterTable& table) {
    std::string yaml = fmt::format("format: {}\n", config_format);
    print_section(table.rows(), "", yaml);
    return yaml;
}

}  // namespace vpu
