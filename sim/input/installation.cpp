#include "sim/input/installation.h"

#include "sim/io/deferred_signals.h"
#include "sim/io/python.h"

namespace vpu {

std::vector<Need> check_installation(bool download) {
    const DeferredSignals until_python_has_removed_its_drafts;
    std::vector<Need> needs;
    try {
        PythonChild python("_doctor_command", "models and packages");
        const Json answer = python.ask({{"download", download}}).fields;
        for (const Json& row : answer.at("needs")) needs.push_back({row.at(0), row.at(1), row.at(2)});
    } catch (const HostFault& fault) {
        needs.push_back({"Python", fault.what(), "sudo apt install python3 python3-pip"});
    }
    return needs;
}

}  // namespace vpu
