#include "sim/report/document.h"

#include <fmt/core.h>

#include "sim/io/user_text.h"

namespace vpu {
namespace {

void make_utf8(Document& value) {
    if (value.is_string()) value = valid_utf8(value.get_ref<const std::string&>());
    if (!value.is_structured()) return;
    for (Document& inner : value) make_utf8(inner);
}

void append_list(std::string& text, std::size_t rows, const std::function<Document(std::size_t)>& row) {
    for (std::size_t index = 0; index < rows; ++index)
        text += (index == 0 ? "[\n  " : ",\n  ") + on_one_line(row(index));
    text += rows == 0 ? "[]" : "\n ]";
}

}  // namespace

std::string on_one_line(Document value) {
    make_utf8(value);
    return value.dump(-1, ' ', true, Document::error_handler_t::replace);
}

std::string json_document(Document fields) { return json_document(std::move(fields), "", 0, {}); }

std::string json_document(Document fields, std::string_view key, std::size_t rows,
                          const std::function<Document(std::size_t)>& row) {
    std::string text;
    const auto begin_field = [&](std::string_view name) {
        text += fmt::format("{}\n \"{}\": ", text.empty() ? '{' : ',', name);
    };
    for (auto field = fields.begin(); field != fields.end(); ++field) {
        begin_field(field.key());
        if (field->is_array()) {
            append_list(text, field->size(), [&](std::size_t index) { return std::move((*field)[index]); });
        } else {
            text += on_one_line(std::move(*field));
        }
    }
    if (row) {
        begin_field(key);
        append_list(text, rows, row);
    }
    return text.append("\n}\n");
}

}  // namespace vpu
