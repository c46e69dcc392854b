#include "sim/report/change_output.h"

#include <fmt/core.h>

namespace vpu {

std::string figure_text(std::optional<double> figure) { return figure ? fmt::format("{:.3f}", *figure) : ""; }

TextRow change_row(const Change& change) {
    std::string relative(change.a && change.b ? "" : change.status());
    if (const auto percent = change.percent()) relative = fmt::format("{:+.1f}%", *percent);
    return {change.name, figure_text(change.a), figure_text(change.b),
            fmt::format("{:+.3f}", change.amount()), relative};
}

std::string change_table(const std::string& subject, const std::string& a, const std::string& b,
                         std::span<const Change> changes) {
    constexpr auto number = Column::Kind::number;
    std::vector<TextRow> rows;
    for (const Change& change : changes) rows.push_back(change_row(change));
    return lay_out({{subject}, {a, number}, {b, number}, {"Change", number}, {"", number}}, rows);
}

Document changes_json(std::span<const Change> changes, const std::string& a, const std::string& b) {
    auto list = Document::array();
    for (const Change& change : changes) {
        list.push_back({{"name", change.name},
                        {a, or_null(change.a)},
                        {b, or_null(change.b)},
                        {"change", change.amount()},
                        {"change_percent", or_null(change.percent())},
                        {"status", change.status()}});
    }
    return list;
}

}  // namespace vpu
