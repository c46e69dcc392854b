#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/isa/operator_attributes.h"
#include "models/shave_kernels/arithmetic.h"
#include "models/shave_kernels/planar.h"

// Convolutions and matrix algebra that the DPU does not do.
namespace vpu::kernels {
namespace {

/// Integers would be quantised values, whose scales the kernels are not given.
void require_float_products(const Call& call) {
    if (std::ranges::any_of(call.inputs, [](const TensorView& input) { return !is_float(input.type()); }))
        refuse("integer tensors are not modelled");
}

/// What one tap of a filter reads for one pixel of the output.
struct FilterTap {
    Index pixel;          ///< {x, y} in the output, then the input's channel and batch
    std::int64_t number;  ///< within the filter's window, row by row
    std::int64_t x, y;    ///< in the input, or in its padding
};

void convolve(Call& call, const ConvolutionAttributes& form, const Array& filters,
              Callback<double(const FilterTap&)> sample) {
    require_float_products(call);
    const std::int64_t channels = planar_shape(call.input())[2];
    Array sums = blank_output(call);
    if (channels % filters.shape[2] != 0 || channels / filters.shape[2] != form.groups ||
        sums.shape[2] != filters.shape[3] || sums.shape[2] % form.groups != 0)
        refuse("{} filters in {} groups do not fit its tensors", filters.shape[3], form.groups);
    const std::int64_t filters_per_group = sums.shape[2] / form.groups;

    const Shape taps{filters.shape[0], filters.shape[1], channels, sums.shape[3], 1, 1, 1, 1};
    Index tap{};
    do {
        const Array samples =
            generate({sums.shape[0], sums.shape[1], 1, 1, 1, 1, 1, 1}, [&](const Index& pixel) {
                return sample(
                    {{pixel[0], pixel[1], tap[2], tap[3]},
                     tap[1] * taps[0] + tap[0],
                     pixel[0] * form.strides[1] + tap[0] * form.dilations[1] - form.pads_before[1],
                     pixel[1] * form.strides[0] + tap[1] * form.dilations[0] - form.pads_before[0]});
            });
        const std::int64_t first = tap[2] / filters.shape[2] * filters_per_group;
        for (std::int64_t filter = first; filter < first + filters_per_group; ++filter) {
            const double weight = filters.at({tap[0], tap[1], tap[2] % filters.shape[2], filter});
            double* sum = &sums.at({0, 0, filter, tap[3]});
            for (const double value : samples.values) *sum++ += weight * value;
        }
    } while (advance(tap, taps));
    write_planar(call, sums);
}

void run_convolution(Call& call) {
    const Array image = planar_copy(call.input());
    convolve(call, call.attributes<ConvolutionAttributes>(), planar_copy(call.inputs[1]),
             [&](const FilterTap& tap) {
                 return image.at_or_zero({tap.x, tap.y, tap.pixel[2], tap.pixel[3]});
             });
}

/// The inputs are the image, each tap's offsets, the filters and perhaps each tap's weight.
void run_deformable_convolution(Call& call) {
    const auto form = call.attributes<ConvolutionAttributes>();
    const auto deformation = call.attributes<DeformationAttributes>();
    const Array image = planar_copy(call.input());
    const Array offsets = planar_copy(call.inputs[1]);
    const Array filters = planar_copy(call.inputs[2]);
    const Array mask = planar_copy(call.inputs.back());
    if (deformation.groups < 1 || image.shape[2] % deformation.groups != 0)
        refuse("{} groups of offsets do not fit its channels", deformation.groups);
    if (form.groups != 1 && deformation.output_offset[2] != 0)
        refuse("a part of grouped filters is not modelled");

    convolve(call, form, filters, [&](const FilterTap& tap) {
        const auto [column, row, channel, batch] =
            std::array{tap.pixel[0], tap.pixel[1], tap.pixel[2], tap.pixel[3]};
        const std::int64_t group = channel / (image.shape[2] / deformation.groups);
        const std::int64_t plane = group * filters.shape[0] * filters.shape[1] + tap.number;
        double x = offsets.at({column, row, 2 * plane + 1, batch}) + tap.x +
                   deformation.output_offset[0] * form.strides[1];
        double y = offsets.at({column, row, 2 * plane, batch}) + tap.y +
                   deformation.output_offset[1] * form.strides[0];
        if (deformation.fades_at_edge == 0) {
            if (x < 0 || y < 0 || x >= image.shape[0] || y >= image.shape[1]) return 0.0;
            x = std::min<double>(x, image.shape[0] - 1);
            y = std::min<double>(y, image.shape[1] - 1);
        }
        const double weight = call.inputs.size() > 3 ? mask.at({column, row, plane, batch}) : 1;
        return weight * bilinear_sample(image, x, y, channel, batch);
    });
}

/// The weights have a row for each column of the output. A bias may follow them.
void run_fully_connected(Call& call) {
    call.stream.marker(end_of_tensors);
    require_float_products(call);
    const Array rows = planar_copy(call.input());
    const Array weights = planar_copy(call.inputs[1]);
    if (rows.shape[0] != weights.shape[0]) refuse("its weights do not fit its input");
    const Array bias = call.inputs.size() > 2
                           ? broadcast(planar_copy(call.inputs[2]), planar_shape(call.output()))
                           : blank_output(call);
    generate_planar(call, [&](const Index& index) {
        const double* row = &rows.values[rows.position({0, index[1]})];
        return std::inner_product(row, row + rows.shape[0], &weights.values[weights.position({0, index[0]})],
                                  bias.at(index));
    });
}

/// Gauss-Jordan elimination, with the largest pivot of each column.
void invert_matrix(Values matrix, std::size_t n, bool transposes) {
    std::vector rows(n, std::vector<double>(2 * n));
    for (std::size_t y = 0; y < n; ++y) {
        std::ranges::copy(matrix.subspan(y * n, n), rows[y].begin());
        rows[y][n + y] = 1;
    }
    for (std::size_t x = 0; x < n; ++x) {
        std::swap(rows[x], *std::ranges::max_element(rows.begin() + x, rows.end(), {},
                                                     [&](const auto& row) { return std::abs(row[x]); }));
        const double pivot = rows[x][x];
        for (double& value : rows[x]) value /= pivot;
        for (std::size_t y = 0; y < n; ++y) {
            const double factor = rows[y][x];
            for (std::size_t i = x; y != x && i < 2 * n; ++i) rows[y][i] -= factor * rows[x][i];
        }
    }
    for (std::size_t i = 0; i < n * n; ++i)
        matrix[i] = transposes ? rows[i % n][n + i / n] : rows[i / n][n + i % n];
}

void run_inverse(Call& call) {
    const bool transposes = call.attributes<OneInteger>().value != 0;
    Array matrices = planar_copy(call.input());
    if (matrices.shape[0] != matrices.shape[1]) refuse("its matrices are not square");
    transform_groups(matrices, 0b11, call.pool,
                     [&](Values each) { invert_matrix(each, matrices.shape[0], transposes); });
    write_planar(call, matrices);
}

}  // namespace

const Family families::products{
    {"convolution", run_convolution, 2},
    {"deformable_convolution", run_deformable_convolution, 3, 1},
    {"fully_connected", run_fully_connected, 2, 1},
    {"inverse", run_inverse},
};

}  // namespace vpu::kernels
