#include "sim/compiler/driver/partitioner.h"

#include "models/support/error.h"
#include "sim/io/deferred_signals.h"
#include "sim/io/python.h"
#include "sim/io/text.h"

namespace vpu {

CompiledPackage compile_package(const PartitionRequest& request) {
    for (const std::string& pin : request.pins) {
        if (pin.find('=') == std::string::npos)
            refuse("--pin takes NODE=npu or NODE=cpu, not {}", in_quotes(pin));
    }
    Json keywords{{"shapes", request.shapes},         {"pin", request.pins},
                  {"set", request.overrides},         {"tiles", request.tiles},
                  {"management", request.management}, {"disable", request.disabled},
                  {"enable", request.enabled},        {"config", std::to_string(request.platform)}};
    if (request.min_ops_per_byte) keywords["min_ops_per_byte"] = *request.min_ops_per_byte;

    const DeferredSignals until_python_has_removed_its_folder;
    // Paths go beside the JSON, since they need not be UTF-8.
    std::vector<std::string_view> paths{request.model_path};
    paths.insert(paths.end(), request.operator_files.begin(), request.operator_files.end());
    Message parts = PythonChild("_compile_command", "splitting a model").ask(keywords, paths).parts;
    return {std::move(parts.at(0)), {parts.begin() + 1, parts.end()}};
}

}  // namespace vpu
