#pragma once

#include "sim/study/sweep/goal.h"

namespace vpu {

/// Simulates the designs with these numbers, and judges them in that order.
using DesignJudge = std::function<std::vector<Design>(const std::vector<std::size_t>&)>;

/// Has an optimiser choose `count` different designs, round by round. The same seed gives the same ones.
void search_designs(std::span<const Axis> axes, const Goal& goal, std::size_t count, int seed,
                    const DesignJudge& judge);

}  // namespace vpu
