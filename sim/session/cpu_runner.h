#pragma once

#include "sim/input/compiled_model.h"
#include "sim/session/values/ports.h"

namespace vpu {

class PythonChild;

/// Runs a package's CPU parts on ONNX Runtime, in one Python process. What only CPU parts read stays there.
class CpuRunner {
public:
    /// Python starts in the background. 0 threads is one for each core.
    CpuRunner(const CompiledModel& package, int threads);

    /// Adds the part's results that the NPU or the caller needs to `tensors`, and gives its measured time.
    /// For an NPU part it runs the stand-in, adds all its results and gives no time.
    Picoseconds run(std::size_t part, Tensors& tensors);

private:
    const CompiledModel& package_;
    int threads_;
    std::shared_ptr<PythonChild> python_;
};

}  // namespace vpu
