#include "sim/sweep/outcome.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/io/user_text.h"

namespace vpu {

std::optional<double> Outcome::figure(std::string_view name) const {
    for (const auto& [own_name, value] : figures) {
        if (own_name == name) return value;
    }
    return std::nullopt;
}

std::string Outcome::encoded() const {
    using Json = nlohmann::ordered_json;
    Json line{{"figures", Json::object()}, {"notices", Json::array()}, {"error", valid_utf8(error)}};
    for (const auto& [name, value] : figures) {
        if (std::isfinite(value)) line["figures"][valid_utf8(name)] = value;
    }
    for (const std::string& notice : notices) line["notices"].push_back(valid_utf8(notice));
    return line.dump();
}

std::optional<Outcome> Outcome::decode(std::string_view line) {
    try {
        const auto fields = nlohmann::ordered_json::parse(line);
        Outcome outcome;
        for (const auto& item : fields.at("figures").items())
            outcome.figures.emplace_back(item.key(), item.value().get<double>());
        fields.at("notices").get_to(outcome.notices);
        fields.at("error").get_to(outcome.error);
        return outcome;
    } catch (const nlohmann::ordered_json::exception&) {
        return std::nullopt;
    }
}

}  // namespace vpu
