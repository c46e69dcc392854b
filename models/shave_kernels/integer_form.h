#pragma once

#include <algorithm>

#include "models/shave_kernels/registry.h"

// For the kernels that compute in `Whole` where all their tensors are integers: exactly, and wrapping.
namespace vpu::kernels {

inline bool has_only_integers(const Call& call) {
    return !is_float(call.output().type()) &&
           std::ranges::none_of(call.inputs, [](const TensorView& input) { return is_float(input.type()); });
}

template <void (*on_reals)(Call&), void (*on_integers)(Call&)>
void by_type(Call& call) {
    (has_only_integers(call) ? on_integers : on_reals)(call);
}

template <typename Number>
void write_result(Call& call, const ArrayOf<Number>& result) {
    call.counts += call.output().store(result);
}

/// An operator on signed integers must not overflow, and on unsigned ones it wraps.
template <typename Operator>
struct Wrapping {
    double operator()(double a, double b) const { return Operator()(a, b); }
    Whole operator()(Whole a, Whole b) const {
        return static_cast<Whole>(Operator()(static_cast<std::uint64_t>(a), static_cast<std::uint64_t>(b)));
    }
};

constexpr Wrapping<std::plus<>> wrapped_sum;
constexpr Wrapping<std::minus<>> wrapped_difference;
constexpr Wrapping<std::multiplies<>> wrapped_product;

}  // namespace vpu::kernels
