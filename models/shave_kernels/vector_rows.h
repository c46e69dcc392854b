#pragma once

#include <span>

// The passes of a softmax, with the host's vector instructions. A language model's prompt has billions.

namespace vpu::kernels {

/// As `std::ranges::max`: a NaN counts only in the first place.
double largest_of(std::span<const double> row);

/// Replaces each x by exp(x - largest), and gives the sum. No x may exceed `largest`.
double exponentiate(std::span<double> row, double largest);

void scale_by(std::span<double> row, double factor);

}  // namespace vpu::kernels
