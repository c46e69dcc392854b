
#include "sim/input/operators/loading.h"
#include "sim/report/contents.h"
#include "sim/report/document.h"
#include "sim/report/text_layout.h"

namespace vpu {

std::string operators_table() {
    std::vector<TextRow> rows;
    for (const auto& [key, known] : custom::operators())
        rows.push_back({key, std::string(name(known.cut)), known.file});
    return lay_out({{"Operator"}, {"Cut"}, {"File"}}, rows);
}

std::string operators_json() {
    Document result{{"schema", 1}};
    for (const auto& [key, known] : custom::operators()) {
        result["operators"].push_back({{"name", key},
                                       {"cut", name(known.cut)},
                                       {"whole_inputs", known.whole_inputs},
                                       {"file", known.file}});
    }
    return json_document(std::move(result));
}

}  // namespace vpu
