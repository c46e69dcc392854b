#include "models/dpu_values/dpu_values.h"

#include "models/support/error.h"

namespace vpu {

struct DpuValues::State {};

DpuValues::DpuValues(ThreadPool&, Path) {}
DpuValues::~DpuValues() = default;

ValueCounts DpuValues::compute(const Memories&, int, const DpuInvariant&, const DpuVariant&, Bytes) {
    refuse("the DPU's arithmetic is not modelled");
}

double input_density(const Memories&, int, const DpuInvariant&, const DpuVariant&) {
    refuse("the density of a sparse input is not modelled");
}

}  // namespace vpu
