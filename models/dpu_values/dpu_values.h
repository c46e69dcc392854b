#pragma once

#include <memory>

#include "models/isa/dpu_arithmetic.h"
#include "models/values/memories.h"
#include "models/values/thread_pool.h"
#include "models/values/value_counts.h"

namespace vpu {

struct VectorKernels;

/// What a DPU and its PPE write. It keeps its scratch buffers from one variant to the next.
class DpuValues {
public:
    /// With the fastest kernels that the host has.
    explicit DpuValues(ThreadPool& pool);
    /// With the kernels of one instruction set; none is the reference, the plain statement of the arithmetic.
    DpuValues(ThreadPool& pool, const VectorKernels* kernels);
    DpuValues(const DpuValues&) = delete;
    DpuValues& operator=(const DpuValues&) = delete;
    ~DpuValues();

    /// Reads the operands from CMX and writes the variant's output there. Refuses what is not modelled.
    ValueCounts compute(const Memories& memories, int tile, const DpuInvariant& invariant,
                        const DpuVariant& variant, const DpuArithmetic& arithmetic);

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// The share of set bits in a sparse input's map, over the variant's input box; 1 for a dense input.
double input_density(const Memories& memories, int tile, const DpuInvariant& invariant,
                     const DpuVariant& variant);

}  // namespace vpu
