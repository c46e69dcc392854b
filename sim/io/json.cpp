#include "sim/io/json.h"
#include "sim/io/text.h"
#include "sim/io/user_text.h"

namespace vpu {
namespace {

void make_utf8(Json& value) {
    if (value.is_string()) value = valid_utf8(value.get_ref<const std::string&>());
    if (!value.is_structured()) return;
    for (Json& inner : value) make_utf8(inner);
}

void append_list(std::string& text, std::size_t rows, const std::function<Json(std::size_t)>& row) {
    for (std::size_t index = 0; index < rows; ++index)
        text += (index == 0 ? "[\n  " : ",\n  ") + json_line(row(index));
    text += rows == 0 ? "[]" : "\n ]";
}

}  // namespace

std::string json_line(Json value) {
    make_utf8(value);
    return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string json_document(Json fields) { return json_document(std::move(fields), "", 0, {}); }

std::string json_document(Json fields, std::string_view key, std::size_t rows,
                          const std::function<Json(std::size_t)>& row) {
    std::string text;
    const auto begin_field = [&](std::string_view name) {
        text += fmt::format("{}\n \"{}\": ", text.empty() ? '{' : ',', name);
    };
    for (auto field = fields.begin(); field != fields.end(); ++field) {
        begin_field(field.key());
        if (field->is_array()) {
            append_list(text, field->size(), [&](std::size_t index) { return std::move((*field)[index]); });
        } else {
            text += json_line(std::move(*field));
        }
    }
    if (row) {
        begin_field(key);
        append_list(text, rows, row);
    }
    return text.append("\n}\n");
}

void read_json(std::string_view text, const std::string& source,
               const std::function<void(const Json&)>& read) {
    // Copying a value recurses, so a deep one could overflow the stack.
    const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
        constexpr int deepest = 64;
        if (depth > deepest) refuse("it is nested too deeply");
        return true;
    };
    try {
        read(Json::parse(text, limit_depth));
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

}  // namespace vpu
