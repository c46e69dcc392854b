#include "sim/io/json.h"
#include "sim/io/text.h"
#include "sim/io/user_text.h"

namespace vpu {

std::string json_line(const Json& value) { return value.dump(-1, ' ', true, Json::error_handler_t::replace); }

void read_json(std::string_view text, const std::string& source,
               const std::function<void(const Json&)>& read) {
    try {
        read(Json::parse(text));
    } catch (const Json::exception& error) {
        const std::string_view problem = error.what();
        refuse("{}: {:.200}", source, terminal_safe(problem.substr(problem.find("] ") + 2)));
    } catch (const BadInput& error) {
        refuse_at(source, error);
    }
}

const Json& list_at(const Json& object, const std::string& key) {
    const Json& list = object.at(key);
    if (!list.is_array()) refuse("{} must be a list", in_quotes(key));
    return list;
}

double figure_at(const Json& object, const std::string& key) {
    constexpr double largest = 1e15;
    const Json& figure = object.at(key);
    if (!figure.is_number() || figure.get<double>() < 0 || figure.get<double>() > largest)
        refuse("{} must be a number from 0 to {:g}", in_quotes(key), largest);
    return figure.get<double>();
}

}  // namespace vpu
