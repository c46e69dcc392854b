#pragma once

#include "sim/cli/command.h"

// For `Option::transform`. They read numbers as configs do: CLI11 alone takes 010 for octal and lets NaN
// pass.
namespace vpu {

CLI::Validator number_between(double min, double max);
CLI::Validator integer_between(std::int64_t min, std::int64_t max);

}  // namespace vpu
