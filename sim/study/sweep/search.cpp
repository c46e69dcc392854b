#include "sim/study/sweep/search.h"

#include <cmath>

#include "sim/io/python.h"

namespace vpu {

void search_designs(std::span<const Axis> axes, const Goal& goal, std::size_t count, int seed,
                    const DesignJudge& judge) {
    // It does not follow the number of cores, so that the designs do not either.
    constexpr std::size_t designs_per_round = 4;
    Json question{
        {"seed", seed}, {"goals", goal.figures.size()}, {"axes", Json::array()}, {"outcomes", Json::array()}};
    for (const Axis& axis : axes) {
        const bool is_text = std::holds_alternative<std::string>(axis.front().value);
        question["axes"].push_back({{"size", axis.size()}, {"ordered", !is_text}});
    }
    PythonChild optimiser("_search_command", "--search");
    for (std::size_t done = 0; done < count; done += designs_per_round) {
        question["count"] = std::min(designs_per_round, count - done);
        const std::vector<std::size_t> numbers = optimiser.ask(question).fields.at("designs");
        question["outcomes"].clear();
        for (const Design& design : judge(numbers)) {
            question["outcomes"].push_back(
                {{"costs", goal.costs(design)},
                 {"excess", std::isinf(design.excess) ? Json() : Json(design.excess)}});
        }
    }
}

}  // namespace vpu
