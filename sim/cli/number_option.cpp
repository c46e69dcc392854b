#include "sim/cli/number_option.h"

#include <fmt/core.h>

#include "sim/io/text.h"

namespace vpu {

CLI::Validator number_between(double min, double max) {
    return {[=](std::string& text) {
                std::string problem = number_problem(text, min, max);
                if (problem.empty()) text = fmt::format("{}", parse_number(text).value_or(0));
                return problem;
            },
            ""};
}

CLI::Validator integer_between(std::int64_t min, std::int64_t max) {
    return {[=](std::string& text) {
                std::string problem = integer_problem(text, min, max);
                if (problem.empty()) text = fmt::format("{:.0f}", parse_number(text).value_or(0));
                return problem;
            },
            ""};
}

}  // namespace vpu
