#include "sim/input/blob/compiler_notes.h"

#include <elf.h>

#include <algorithm>

#include "models/isa/traits.h"
#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/metadata_records.h"

namespace vpu {
namespace {

constexpr std::uint32_t mapped_inference_note = 0xA000;

struct NotedVersion {
    std::uint32_t kind, major, minor, patch;

    [[nodiscard]] std::string text() const { return fmt::format("{}.{}.{}", major, minor, patch); }
};

void read_version_note(const ElfSection& section, Blob& blob) {
    const std::string what = "section '" + section.name + "'";
    ByteReader reader(section.content, what);
    const auto header = reader.next<Elf64_Nhdr>();
    if (header.n_type != NT_GNU_ABI_TAG && header.n_type != mapped_inference_note) return;
    reader.take(align_up<std::uint64_t>(header.n_namesz, 4));
    const auto version = reader.next<NotedVersion>();

    if (header.n_type == NT_GNU_ABI_TAG) {
        if (version.major != 1 && version.major != 2) {
            refuse("{} gives ELF ABI version {}, and only 1.x and 2.x are supported", what, version.text());
        }
        blob.versions.emplace_back("ELF ABI", version.text());
    } else {
        const std::uint32_t known = traits(blob.platform).mapped_inference_version;
        if (version.major != known) {
            refuse("{} gives mapped inference version {}, and only {}.x is supported on platform {}", what,
                   version.text(), known, number(blob.platform));
        }
        blob.versions.emplace_back("mapped inference", version.text());
    }
}

/// From a text like `compiler=8.5;npu=4000;t=4`.
void read_compiler_version(const ElfFile& elf, Blob& blob) {
    constexpr std::string_view key = "compiler=";
    const ElfSection* section = elf.find(SectionType::compatibility);
    const bool known =
        std::ranges::any_of(blob.versions, [](auto& entry) { return entry.first == "compiler"; });
    if (section == nullptr || known) return;
    const std::string text = printable_name(as_text(section->content));
    if (text.starts_with(key)) {
        blob.versions.emplace_back("compiler", text.substr(0, text.find(';')).substr(key.size()));
    }
    if (text.starts_with("compiler=vpu-sim")) {
        blob.notices.emplace_back(
            "This blob is from the reference compiler and is for the simulator only: it names its SHAVE "
            "kernels "
            "and holds no machine code.");
        blob.is_wide = text.ends_with(metadata::wide_mark) && traits(blob.platform).has_encoders;
        if (blob.is_wide) blob.versions.emplace_back("wide descriptors", "1");
    }
}

}  // namespace

void read_versions(const ElfFile& elf, Blob& blob) {
    read_compiler_version(elf, blob);
    for (const ElfSection& section : elf.sections()) {
        if (section.type == SectionType::note) read_version_note(section, blob);
    }
}

std::optional<double> read_estimate_us(const ElfFile& elf, Platform platform) {
    struct Start {
        std::uint32_t base_mhz, step_mhz, base_bandwidth, step_bandwidth;
        std::uint64_t timer_ticks_at_base;
    };
    const ElfSection* section = elf.find(SectionType::performance);
    if (section == nullptr) return std::nullopt;
    const auto table = read_at<Start>(section->content, 0, "the performance section");
    if (table.timer_ticks_at_base == 0 || table.base_mhz == 0) return std::nullopt;
    const Traits& clocks = traits(platform);
    return static_cast<double>(table.timer_ticks_at_base) / clocks.estimate_timer_mhz * table.base_mhz /
           clocks.estimate_dpu_mhz;
}

}  // namespace vpu
