#pragma once

#include "sim/compiler/tiles/plan.h"

// Rough times, in microseconds, by which the choices for a layer or a group of layers are ranked.
namespace vpu::compiler {

/// From the end of a task to the start of one on another engine that waits for it.
constexpr double handover_us = 0.15;
/// Of a transfer, whatever its size.
constexpr double transfer_latency_us = 0.5;

/// Engines that work side by side still wait for one another now and then.
inline double overlapped_us(double one, double other) {
    return std::max(one, other) + 0.15 * std::min(one, other);
}

/// What one tile takes for a piece of a DPU operator's or a kernel's work.
double piece_us(const Target& target, const Plan& plan, std::size_t index, Xyz piece);

/// One side of a transfer.
struct Passage {
    double bytes = 0, run_bytes = 0;
    bool in_ddr = false;
};

/// With both ports at work.
double transfer_us(const Target& target, const Passage& passage);
/// The length of the contiguous pieces in which a box lies in its tensor.
double run_bytes_of(Xyz size, const Tensor& tensor);
double move_us(const Target& target, const Instruction& instruction, const Move& move, bool from_ddr,
               bool to_ddr);

}  // namespace vpu::compiler
