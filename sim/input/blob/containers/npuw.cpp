#include <algorithm>
#include <array>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/containers/formats.h"

namespace vpu {
namespace {

constexpr std::string_view orc_magic = "NPUWORC";

/// The root section's size follows flags of four bytes or, in later releases, of eight.
bool is_whole_orc(Bytes bytes) {
    constexpr std::uint64_t flags_offset = 30;
    return std::ranges::any_of(std::array{4, 8}, [&](int flags_bytes) {
        const std::uint64_t at = flags_offset + flags_bytes;
        const auto body_bytes = read_at<std::uint64_t>(bytes, at, "NPUW's header");
        return body_bytes <= bytes.size() - at - sizeof body_bytes;
    });
}

}  // namespace

bool is_npuw(Bytes bytes) {
    return as_text(bytes).starts_with(orc_magic) || as_text(bytes).starts_with("\x13\x37npuw");
}

bool is_npuw_language_model(Bytes bytes) { return as_text(bytes).starts_with("\x13\x37npuwLLMCMO"); }

std::vector<Partition> npuw_partitions(const SharedBytes& file) {
    if (as_text(file.bytes).starts_with(orc_magic) && !is_whole_orc(file.bytes))
        refuse("truncated: this NPUW model is shorter than its header says");
    std::vector<Partition> partitions;
    for (const Bytes one : find_exports(file.bytes))
        partitions.push_back({fmt::format("part {}", partitions.size()), file.part(one)});
    if (partitions.empty())
        refuse("this NPUW model has no blob for the NPU: it is encrypted, truncated, or for the CPU");
    return partitions;
}

}  // namespace vpu
