#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/containers/formats.h"

namespace vpu {

bool is_npuw(Bytes bytes) {
    return as_text(bytes).starts_with("NPUWORC") || as_text(bytes).starts_with("\x13\x37npuw");
}

bool is_npuw_language_model(Bytes bytes) { return as_text(bytes).starts_with("\x13\x37npuwLLMCMO"); }

std::vector<Partition> npuw_partitions(const SharedBytes& file) {
    std::vector<Partition> partitions;
    for (const Bytes one : find_exports(file.bytes))
        partitions.push_back({fmt::format("part {}", partitions.size()), file.part(one)});
    if (partitions.empty())
        refuse("this NPUW model has no blob for the NPU: it is encrypted, truncated, or for the CPU");
    return partitions;
}

}  // namespace vpu
