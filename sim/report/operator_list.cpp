#include "sim/input/operators/call_json.h"
#include "sim/io/text_file.h"
#include "sim/report/contents.h"
#include "sim/report/text_layout.h"

namespace vpu {

std::string operators_table() {
    std::vector<TextRow> rows;
    for (const auto& [key, known] : custom::operators())
        rows.push_back({key, std::string(name(known.cut)), known.file});
    return lay_out({{"Operator"}, {"Cut"}, {"File"}}, rows);
}

std::string operators_json(const std::string& question_path) {
    Json result{{"schema", 1}};
    for (const auto& [key, known] : custom::operators()) {
        result["operators"].push_back({{"name", key},
                                       {"cut", name(known.cut)},
                                       {"whole_inputs", known.whole_inputs},
                                       {"file", known.file}});
    }
    if (question_path.empty()) return json_document(std::move(result));
    try {
        const Json question = Json::parse(read_text_file(question_path));
        custom::Call call = custom::call_from_json(question.at("call"));
        if (call.outputs.empty()) refuse("it has no output");
        custom::require_operator(question.at("operator").get<std::string>()).infer_outputs(call);
        result["outputs"] = custom::tensors_to_json(call.outputs);
    } catch (const std::exception& error) {
        refuse("{}", error.what());
    }
    return json_document(std::move(result));
}

}  // namespace vpu
