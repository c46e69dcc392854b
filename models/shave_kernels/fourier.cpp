#include <algorithm>
#include <complex>

#include "models/isa/operator_attributes.h"
#include "models/shave_kernels/planar.h"

// A complex tensor has its two parts along axis 0. The second input holds the matrix of each axis's
// transform.
namespace vpu::kernels {
namespace {

Integers fourier_axes(Call& call) {
    require_planar(call.input());
    require_planar(call.output());
    Integers axes = call.attributes<FourierAttributes>().axes;
    for (std::int64_t& axis : axes) axis = call.input().axis(axis);
    return axes;
}

/// Signals are cut or padded to the length of their transforms.
Array fitted_signals(const Array& signals, const Shape& shape) {
    return generate(shape, [&](const Index& index) { return signals.at_or_zero(index); });
}

Shape with_parts(Shape shape, std::int64_t parts) {
    std::shift_right(shape.begin(), shape.end(), 1);
    shape[0] = parts;
    return shape;
}

Array fourier_transform(Call& call, Array signals, const Integers& axes, bool is_inverse) {
    const Array matrices = call.inputs[1].load();
    std::span<const double> rest = matrices.values;
    for (const std::int64_t axis : axes) {
        if (axis < 1 || axis >= max_axes || signals.shape[0] != 2) refuse("its tensors are not complex");
        const std::size_t n = signals.shape[axis];
        if (rest.size() / (2 * n) < n) refuse("its factors are too few for {} points", n);
        transform_groups(signals, 1U | 1U << axis, call.pool, [&](Values line) {
            const std::vector<double> given(line.begin(), line.end());
            for (std::size_t k = 0; k < n; ++k) {
                const auto row = rest.subspan(2 * n * k, 2 * n);
                std::complex<double> sum;
                for (std::size_t i = 0; i < 2 * n; i += 2)
                    sum += std::complex(given[i], given[i + 1]) * std::complex(row[i], row[i + 1]);
                line[2 * k] = sum.real() / (is_inverse ? n : 1);
                line[2 * k + 1] = sum.imag() / (is_inverse ? n : 1);
            }
        });
        rest = rest.subspan(2 * n * n);
    }
    if (!rest.empty()) refuse("{} of its factors are left over", rest.size());
    return signals;
}

template <bool is_inverse>
void run_complex_dft(Call& call) {
    const Array signals = fitted_signals(call.input().load(), call.output().shape());
    call.write(fourier_transform(call, signals, fourier_axes(call), is_inverse));
}

/// It gives the whole spectrum, which the compiler then cuts.
void run_real_dft(Call& call) {
    Integers axes = fourier_axes(call);
    for (std::int64_t& axis : axes) ++axis;
    const Array real = reshaped(call.input().load(), with_parts(call.input().shape(), 1));
    call.write(fourier_transform(call, fitted_signals(real, call.output().shape()), axes, false));
}

/// Along one axis; `idft` has done the others.
void run_inverse_real_dft(Call& call) {
    const Integers axes = fourier_axes(call);
    if (axes.size() != 1) refuse("{} axes are not modelled", axes.size());
    const Array half = fitted_signals(call.input().load(), with_parts(call.output().shape(), 2));
    const Array spectrum = generate(half.shape, [&](Index index) {
        const std::int64_t mirrored = half.shape[axes[0]] - index[axes[0]];
        if (index[axes[0]] <= mirrored) return half.at(index);
        index[axes[0]] = mirrored;
        return index[0] == 0 ? half.at(index) : -half.at(index);
    });
    call.write(
        fitted_signals(fourier_transform(call, spectrum, axes, true), with_parts(call.output().shape(), 1)));
}

}  // namespace

const Family families::fourier{
    {"dft", run_complex_dft<false>, 2},
    {"idft", run_complex_dft<true>, 2},
    {"irdft", run_inverse_real_dft, 2},
    {"rdft", run_real_dft, 2},
};

}  // namespace vpu::kernels
