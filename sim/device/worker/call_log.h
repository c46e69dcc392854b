#pragma once

#include <filesystem>
#include <fstream>

#include "sim/device/worker/model.h"

namespace vpu::device {

/// Stands in for the chip where only the blobs and the order of their calls are wanted, so that nothing is
/// simulated and every inference ends at once. vpu_sim/_llm/recorder.py reads the folder.
class CallLog {
public:
    explicit CallLog(const std::string& folder);

    std::vector<Argument> add_blob(Ticket graph, const SharedBytes& content) const;
    Completion add_call(const Infer& call);

private:
    std::filesystem::path folder_;
    std::ofstream calls_;
};

}  // namespace vpu::device
