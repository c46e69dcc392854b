#include <cmath>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

using Sampling = GridSampleAttributes;

/// From the grid's range of -1 to 1.
double pixel_coordinate(const Sampling& sampling, double unit, std::int64_t pixels) {
    const auto size = static_cast<double>(pixels);
    const double x = sampling.align_corners != 0 ? (unit + 1) / 2 * (size - 1) : ((unit + 1) * size - 1) / 2;
    if (sampling.padding == Sampling::Padding::border) return std::fmin(std::fmax(x, 0), size - 1);
    return std::fmin(std::fmax(x, -2), size + 1);
}

void run_grid_sample(Call& call) {
    const auto sampling = call.attributes<Sampling>();
    const bool nearest = sampling.mode == Sampling::Mode::nearest;
    if (!nearest && sampling.mode != Sampling::Mode::bilinear) refuse("bicubic sampling is not modelled");
    if (sampling.padding != Sampling::Padding::zeros && sampling.padding != Sampling::Padding::border)
        refuse("reflection is not modelled");
    const Array image = call.input().load();
    const Array grid = call.inputs[1].load();
    const int width = call.input().logical_axis(3);
    const int height = call.input().logical_axis(2);
    const int batch = call.input().logical_axis(0);

    call.write(generate(call.output().shape(), [&](Index index) {
        double x = pixel_coordinate(sampling, grid.at({0, index[width], index[height], index[batch]}),
                                    image.shape[width]);
        double y = pixel_coordinate(sampling, grid.at({1, index[width], index[height], index[batch]}),
                                    image.shape[height]);
        if (nearest) {
            x = std::nearbyint(x);
            y = std::nearbyint(y);
        }
        double sum = 0;
        for (const double row : {std::floor(y), std::floor(y) + 1}) {
            for (const double column : {std::floor(x), std::floor(x) + 1}) {
                index[height] = static_cast<std::int64_t>(row);
                index[width] = static_cast<std::int64_t>(column);
                if (row < 0 || column < 0 || index[height] >= image.shape[height] ||
                    index[width] >= image.shape[width])
                    continue;
                sum += (1 - std::abs(y - row)) * (1 - std::abs(x - column)) * image.at(index);
            }
        }
        return sum;
    }));
}

}  // namespace

Family grid_sample() {
    static constexpr auto all = std::to_array<Kernel>({
        {"grid_sample", run_grid_sample, 2},
    });
    return all;
}

}  // namespace vpu::kernels
