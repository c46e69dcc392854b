#include "models/shave/kernel_costs.h"

#include <map>
#include <sstream>
#include <string>

#include "embedded/shave_table.h"
#include "models/support/error.h"

namespace vpu {
namespace {

using KernelCosts = std::map<std::string, KernelCost, std::less<>>;

KernelCosts read_kernel_costs(std::string_view file) {
    static const std::map<std::string_view, KernelWalk> walks{
        {"flat", KernelWalk::flat}, {"rows", KernelWalk::rows}, {"planes", KernelWalk::planes}};

    KernelCosts costs;
    std::istringstream text{std::string(shave_table(file).value_or(""))};
    int number = 1;
    for (std::string line; std::getline(text, line); ++number) {
        std::istringstream words(line);
        std::string kernel;
        if (!(words >> kernel) || kernel.starts_with('#')) continue;

        KernelCost cost;
        std::string walk;
        std::string basis;
        words >> walk >> cost.entry >> cost.row >> cost.element >> cost.tail >> cost.unaligned >> basis;
        if (!words || !walks.contains(walk))
            refuse("configs/shave/{}:{}: expected a kernel, a walk, five numbers and a basis", file, number);
        cost.walk = walks.at(walk);
        cost.assumed = basis == "assumed";
        if (!costs.emplace(kernel, cost).second)
            refuse("configs/shave/{}:{}: {} is listed twice", file, number, kernel);
    }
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
