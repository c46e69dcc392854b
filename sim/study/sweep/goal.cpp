#include "sim/study/sweep/goal.h"

#include <cmath>

#include "sim/io/text.h"
#include "sim/io/yaml.h"
#include "sim/study/gate/measurement.h"

namespace vpu {
namespace {

/// Empty if a point lacks the figure.
std::vector<double> values_of(std::string_view figure, std::span<const PointResult* const> points) {
    std::vector<double> values;
    for (const PointResult* point : points) {
        const std::optional<double> value = find_metric(point->figures, figure);
        if (!value) return {};
        values.push_back(*value);
    }
    return values;
}

double geometric_mean(const std::vector<double>& values) {
    if (std::ranges::equal(values, std::vector(values.size(), values.front()))) return values.front();
    // A count of 0 for one input must not hide the others' counts.
    constexpr double least = 1e-6;
    double logarithms = 0;
    for (const double value : values) logarithms += std::log(std::max(value, least));
    return std::exp(logarithms / static_cast<double>(values.size()));
}

}  // namespace

Goal Goal::parse(const std::vector<std::string>& figures, const std::vector<std::string>& budgets) {
    Goal goal;
    for (const std::string& figure : figures) {
        if (std::ranges::count(goal.figures, fold_name(figure)) == 0)
            goal.figures.push_back(fold_name(figure));
    }
    for (const std::string_view budget : budgets) {
        const std::size_t equals = budget.find('=');
        if (equals == std::string_view::npos)
            refuse("--budget takes FIGURE=LIMIT, not {}", in_quotes(budget));
        const std::string figure = fold_name(budget.substr(0, equals));
        const std::string limit(trim_blanks(budget.substr(equals + 1)));
        goal.budgets.push_back({figure, YamlNode::scalar("--budget", figure, limit).number(0, 1e15)});
    }
    return goal;
}

void Goal::check_names(const PointResult& point, const std::string& input) const {
    // A scenario has latencies only for the models that completed a request.
    const auto is_idle = [](const Metric& figure) {
        return more_is_better(figure.name) && figure.value == 0;
    };
    if (point.figures.empty() || std::ranges::any_of(point.figures, is_idle)) return;
    std::vector<std::string> wanted = figures, known;
    for (const Metric& budget : budgets) wanted.push_back(budget.name);
    for (const Metric& figure : point.figures) known.push_back(figure.name);
    for (const std::string& name : wanted) {
        if (std::ranges::count(known, name) == 0)
            refuse("{} has no figure {}; it has {}", input, in_quotes(name), fmt::join(known, ", "));
    }
}

void Goal::judge(Design& design, std::span<const PointResult* const> points) const {
    for (const std::string& figure : figures) {
        const std::vector<double> values = values_of(figure, points);
        if (values.empty()) design.excess = HUGE_VAL;
        design.scores.push_back(values.empty() ? 0 : geometric_mean(values));
    }
    for (const auto& [figure, limit] : budgets) {
        const std::vector<double> values = values_of(figure, points);
        if (values.empty()) design.excess = HUGE_VAL;
        const bool is_rate = more_is_better(figure);
        const double worst = values.empty() ? 0
                             : is_rate      ? std::ranges::min(values)
                                            : std::ranges::max(values);
        design.worst.push_back(worst);
        design.excess += std::max(is_rate ? limit - worst : worst - limit, 0.0) / (limit > 0 ? limit : 1);
    }
}

std::vector<double> Goal::costs(const Design& design) const {
    std::vector<double> all = design.scores;
    for (std::size_t figure = 0; figure < all.size(); ++figure)
        all[figure] *= more_is_better(figures[figure]) ? -1 : 1;
    return all;
}

std::vector<Design> Goal::front_of(std::vector<Design> designs) const {
    std::erase_if(designs, [](const Design& design) { return design.excess > 0; });
    std::ranges::stable_sort(designs, {}, [&](const Design& design) { return costs(design); });
    std::vector<Design> front;
    std::vector<std::vector<double>> front_costs;
    for (Design& design : designs) {
        const std::vector<double> own = costs(design);
        const auto beats = [&](const std::vector<double>& other) {
            return other != own && std::ranges::equal(other, own, std::less_equal());
        };
        if (std::ranges::any_of(front_costs, beats)) continue;
        front_costs.push_back(own);
        front.push_back(std::move(design));
    }
    return front;
}

}  // namespace vpu
