#include "models/shave/kernel_costs.h"

#include <functional>
#include <map>
#include <sstream>
#include <string>

#include "embedded/shave_table.h"
#include "models/support/error.h"

namespace vpu {
namespace {

using KernelCosts = std::map<std::string, KernelCost, std::less<>>;

/// `read_line` gets the words of each line that is no comment, and says whether they were well-formed.
void read_table(std::string_view file, const std::function<bool(std::istream&)>& read_line) {
    std::istringstream text{std::string(shave_table(file).value_or(""))};
    std::istringstream words;
    int number = 1;
    for (std::string line; std::getline(text, line); ++number) {
        if (line.empty() || line.starts_with('#')) continue;
        words.clear();
        words.str(line);
        if (!read_line(words))
            refuse("configs/shave/{}:{}: the line does not fit the table's heading", file, number);
    }
}

double FamilySpeedups::*family_of(std::string_view measured_kernel) {
    if (measured_kernel.starts_with("activation")) return &FamilySpeedups::activation;
    if (measured_kernel.starts_with("eltwise")) return &FamilySpeedups::eltwise;
    if (measured_kernel.starts_with("softmax")) return &FamilySpeedups::softmax;
    return measured_kernel.starts_with("mvn") ? &FamilySpeedups::mvn : nullptr;
}

KernelCosts read_kernel_costs(std::string_view measured_file) {
    KernelCosts costs;
    read_table(measured_file, [&](std::istream& words) {
        KernelCost cost;
        std::string kernel, walk, basis;
        words >> kernel >> walk >> cost.entry >> cost.row >> cost.element >> cost.tail >> cost.unaligned >>
            basis;
        cost.walk = walk_named(walk);
        cost.family = family_of(kernel);
        return words && cost.walk != nullptr && costs.emplace(kernel, cost).second;
    });
    read_table("families.txt", [&](std::istream& words) {
        std::string walk, measured_kernel;
        double passes = 0, steps = 0;
        if (!(words >> walk >> measured_kernel >> passes >> steps) || !costs.contains(measured_kernel))
            return false;
        KernelCost cost = costs.at(measured_kernel);
        cost.walk = walk_named(walk);
        cost.element *= passes;
        cost.scalar_steps = steps;
        cost.is_estimate = true;
        for (std::string kernel; words >> kernel;) costs.try_emplace(kernel, cost);
        return cost.walk != nullptr;
    });
    return costs;
}

/// Each table is read when it is first needed.
const KernelCosts& kernel_costs(int vector_bits) {
    if (vector_bits == 128) {
        static const KernelCosts narrow = read_kernel_costs("costs-128.txt");
        return narrow;
    }
    static const KernelCosts wide = read_kernel_costs("costs-512.txt");
    return wide;
}

}  // namespace

const KernelCost* find_kernel_cost(int vector_bits, std::string_view kernel) {
    const KernelCosts& costs = kernel_costs(vector_bits);
    const auto found = costs.find(kernel);
    return found == costs.end() ? nullptr : &found->second;
}

}  // namespace vpu
