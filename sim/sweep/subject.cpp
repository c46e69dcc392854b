#include "sim/sweep/subject.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "models/npu/npu_parameters.h"
#include "models/support/error.h"
#include "sim/compiler/driver/driver.h"

namespace vpu {
namespace {

/// Every container of blobs has control characters near its start.
bool holds_text(const std::string& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return false;
    std::string head(4096, ' ');
    if (std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)).gcount() == 0) return false;
    if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) return true;  // UTF-16
    return std::ranges::all_of(head, [](unsigned char letter) {
        return letter >= ' ' || letter == '\t' || letter == '\n' || letter == '\r';
    });
}

}  // namespace

std::unique_ptr<Subject> open_subject(const std::string& path, const SubjectOptions& options) {
    if (compiler::is_source_model(path)) return open_model_subject(path, options);
    if (!options.shapes.empty()) refuse("{}: --shape is for ONNX models that are still to be compiled", path);
    return holds_text(path) ? open_scenario_subject(path, options) : open_blob_subject(path, options);
}

void HardwareCosts::add_tiles(const NpuParameters& chip) {
    macs_per_cycle += 1.0 * chip.tiles * chip.dpu.int8_macs;
    cmx_bytes += 1024.0 * chip.tiles * chip.cmx.size_kib;
}

void HardwareCosts::add_ddr(const NpuParameters& chip) { ddr_bandwidth_gb_s += chip.ddr.bandwidth_gb_s; }

void HardwareCosts::add_to(Outcome& outcome) const {
    outcome.figures.emplace_back("macs_per_cycle", macs_per_cycle);
    outcome.figures.emplace_back("cmx_bytes", cmx_bytes);
    outcome.figures.emplace_back("ddr_bandwidth_gb_s", ddr_bandwidth_gb_s);
}

}  // namespace vpu
