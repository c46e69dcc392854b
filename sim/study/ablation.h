#pragma once

#include "sim/compiler/driver/driver.h"
#include "sim/io/workers.h"

namespace vpu::compiler {

/// Device latencies of one model.
struct Ablation {
    Picoseconds as_chosen = 0;
    std::vector<Outcome<Picoseconds>> switched;  ///< for each of `all_passes`
};

/// Compiles and simulates the model as chosen, and then with each pass switched the other way, in workers.
Ablation ablate(const Source& source, const Target& target, const PassChoice& passes);

}  // namespace vpu::compiler
