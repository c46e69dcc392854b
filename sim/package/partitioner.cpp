#include "sim/package/partitioner.h"

#include <nlohmann/json.hpp>

#include "models/support/error.h"
#include "sim/io/deferred_signals.h"
#include "sim/io/mailbox.h"
#include "sim/io/python.h"
#include "sim/io/text.h"

namespace vpu {

CompiledPackage compile_package(const PartitionRequest& request) {
    for (const std::string& pin : request.pins) {
        if (pin.find('=') == std::string::npos)
            refuse("--pin takes NODE=npu or NODE=cpu, not {}", in_quotes(pin));
    }
    nlohmann::json keywords{{"shapes", request.shapes},         {"pin", request.pins},
                            {"set", request.overrides},         {"tiles", request.tiles},
                            {"management", request.management}, {"disable", request.disabled},
                            {"enable", request.enabled}};
    if (request.min_ops_per_byte) keywords["min_ops_per_byte"] = *request.min_ops_per_byte;

    const DeferredSignals until_python_has_removed_its_folder;
    // Paths go as arguments, which need not be UTF-8.
    const Mailbox mailbox;
    std::vector<std::string> arguments{std::to_string(mailbox.descriptor()), request.model_path};
    arguments.insert(arguments.end(), request.operator_files.begin(), request.operator_files.end());
    const nlohmann::json answer =
        PythonChild("_compile_command", "splitting a model", arguments).ask(keywords);
    return {mailbox.content(), answer.at("weight_files")};
}

}  // namespace vpu
