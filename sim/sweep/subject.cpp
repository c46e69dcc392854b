#include "sim/sweep/subject.h"

#include "models/npu/npu_parameters.h"

namespace vpu {

std::unique_ptr<Subject> open_subject(const std::string& path, const SubjectOptions& options) {
    return open_blob_subject(path, options);
}

void add_hardware_costs(Outcome& outcome, const NpuParameters& chip, int devices) {
    const double tiles = static_cast<double>(devices) * chip.tiles;
    outcome.figures.emplace_back("macs_per_cycle", tiles * chip.dpu.int8_macs);
    outcome.figures.emplace_back("cmx_bytes", tiles * chip.cmx.size_kib * 1024);
    outcome.figures.emplace_back("ddr_bandwidth_gb_s", devices * chip.ddr.bandwidth_gb_s);
}

}  // namespace vpu
