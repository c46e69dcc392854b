#include "sim/study/sweep/axis.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "models/support/error.h"
#include "sim/input/config.h"
#include "sim/input/settings.h"
#include "sim/io/text.h"
#include "sim/io/yaml.h"

namespace vpu {
namespace {

std::vector<std::string> split_at(char mark, std::string_view text) {
    std::vector<std::string> parts;
    for (;;) {
        const std::size_t end = text.find(mark);
        parts.emplace_back(trim_blanks(text.substr(0, end)));
        if (end == std::string_view::npos) return parts;
        text.remove_prefix(end + 1);
    }
}

/// 0.1 + 0.2 is then 0.3, and a range reaches an end that it misses only by rounding.
double without_noise(double value, double scale) {
    if (std::abs(value) < scale * 1e-12) return 0;
    return parse_number(fmt::format("{:.12g}", value)).value_or(value);
}

/// Reads the numbers of one option, which all lie in one range.
struct NumberReader {
    std::string option, name;
    double min = 0, max = 0;
    bool is_whole = false;

    [[nodiscard]] std::vector<double> list(std::string_view text) const {
        std::vector<double> numbers;
        for (const std::string& item : split_at(',', text)) {
            if (item.find(':') == std::string::npos) {
                numbers.push_back(number(item));
            } else {
                add_range(item, numbers);
            }
        }
        return numbers;
    }

private:
    [[nodiscard]] double number(const std::string& text) const {
        const YamlNode node = YamlNode::scalar(option, name, text);
        if (!is_whole) return node.number(min, max);
        return static_cast<double>(node.integer(std::llround(min), std::llround(max)));
    }

    void add_range(const std::string& item, std::vector<double>& numbers) const {
        const auto reject = [&](std::string_view problem) {
            refuse("{}: the range {} of {} {}", option, in_quotes(item), name, problem);
        };
        std::vector<std::string> parts = split_at(':', item);
        if (parts.size() == 2 && is_whole) parts.emplace_back("1");
        if (parts.size() != 3) reject("must be FROM:TO:STEP or FROM:TO:xFACTOR");
        const double from = number(parts[0]);
        const double to = number(parts[1]);
        const bool multiplies = parts[2].find_first_of("xX*") == 0;
        const double step = std::abs(parse_number(parts[2].substr(multiplies ? 1 : 0)).value_or(0));
        if (multiplies && (step <= 1 || parts[2][1] == '-')) reject("needs a factor above 1");
        if (multiplies && std::min(from, to) <= 0) reject("has a factor, so both its ends must be above 0");
        if (step == 0) reject("needs a step that is a number other than 0");
        if (parts[2].starts_with('-') && from < to) reject("steps away from its end");
        if (is_whole && !multiplies && step != std::floor(step)) reject("needs a whole number for a step");

        const double direction = from <= to ? 1 : -1;
        for (int count = 0;; ++count) {
            const double value = multiplies ? without_noise(from * std::pow(step, direction * count), 0)
                                            : without_noise(from + direction * count * step, from);
            if (count > 0 && direction * (value - to) > 0) return;
            if (numbers.size() >= most_sweep_points)
                reject(fmt::format("makes more than {} values", most_sweep_points));
            numbers.push_back(count == 0 ? from : is_whole ? std::round(value) : value);
        }
    }
};

const Parameter& find_parameter(const std::string& key, const ParameterTable& table) {
    const std::string folded = fold_name(key);
    std::vector<std::string> keys;
    for (const Parameter& row : table.rows()) {
        if (fold_name(row.key) == folded) return row;
        keys.push_back(row.key);
    }
    YamlNode::scalar("--vary", key, "").reject_as_unknown(nearest_name(key, keys));
}

/// Only the scenario knows what its keys take, so each item is whatever it reads as.
Axis scenario_values(const std::string& key, std::string_view items) {
    constexpr double largest = 1e12;
    Axis values;
    for (const std::string& item : split_at(',', items)) {
        const std::vector<std::string> parts = split_at(':', item);
        if (!parse_number(parts.front())) {
            values.push_back({key, item});
            continue;
        }
        for (const double value :
             NumberReader{"--vary", key, -largest, largest, parts.size() == 2}.list(item))
            values.push_back({key, value});
    }
    return values;
}

Axis chip_values(const Parameter& row, std::string_view items) {
    Axis values;
    if (std::holds_alternative<double*>(row.value)) {
        for (const double value : NumberReader{"--vary", row.key, row.min, row.max}.list(items))
            values.push_back({row.key, value});
    } else if (std::holds_alternative<int*>(row.value)) {
        for (const double value : NumberReader{"--vary", row.key, row.min, row.max, true}.list(items))
            values.push_back({row.key, static_cast<int>(value)});
    } else if (std::holds_alternative<bool*>(row.value)) {
        for (const std::string& item : split_at(',', items))
            values.push_back({row.key, YamlNode::scalar("--vary", row.key, item).flag()});
    } else {
        for (const std::string& item : split_at(',', items))
            values.push_back({row.key, text_for(row, YamlNode::scalar("--vary", row.key, item))});
    }
    return values;
}

}  // namespace

std::string Setting::text() const {
    return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

Axis parse_axis(std::string_view text, const ParameterTable& table) {
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos || trim_blanks(text.substr(equals + 1)).empty())
        refuse("--vary takes KEY=A,B,C or KEY=FROM:TO:STEP, not {}", in_quotes(text));
    const std::string key(trim_blanks(text.substr(0, equals)));
    const std::string_view items = text.substr(equals + 1);

    Axis axis = is_scenario_key(fold_name(key)) ? scenario_values(fold_name(key), items)
                                                : chip_values(find_parameter(key, table), items);
    std::set<std::string> seen;
    std::erase_if(axis, [&](const Setting& setting) { return !seen.insert(setting.text()).second; });
    return axis;
}

std::vector<std::size_t> parse_point_numbers(std::string_view text, std::size_t count) {
    const NumberReader reader{"--points", "a point's number", 0, static_cast<double>(count - 1), true};
    std::set<std::size_t> numbers;
    for (const double number : reader.list(text)) numbers.insert(static_cast<std::size_t>(number));
    return {numbers.begin(), numbers.end()};
}

void apply_settings(std::span<const Setting> settings, const ParameterTable& table) {
    for (const Setting& setting : settings) {
        const Parameter& row = *std::ranges::find(table.rows(), setting.key, &Parameter::key);
        std::visit([&]<typename Value>(Value* member) { *member = std::get<Value>(setting.value); },
                   row.value);
    }
}

}  // namespace vpu
