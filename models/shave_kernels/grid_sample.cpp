#include <cmath>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/arithmetic.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

using Sampling = GridSampleAttributes;

/// The pixel that stands in for one outside the image. Padding with zeros leaves it outside.
std::int64_t padded_pixel(const Sampling& sampling, std::int64_t pixel, std::int64_t pixels) {
    if (pixel >= 0 && pixel < pixels) return pixel;
    switch (sampling.padding) {
        case Sampling::Padding::zeros: return pixel;
        case Sampling::Padding::border: return pixel < 0 ? 0 : pixels - 1;
        case Sampling::Padding::reflection: {
            const std::int64_t repeated_edge = sampling.align_corners != 0 && pixels > 1 ? 0 : 1;
            const std::int64_t period = 2 * (pixels - 1 + repeated_edge);
            const std::int64_t phase = (pixel % period + period) % period;
            return phase < pixels ? phase : period - repeated_edge - phase;
        }
    }
    refuse("padding {} is not modelled", static_cast<std::int64_t>(sampling.padding));
}

/// The pixels along one axis that make a sample, for a coordinate in the grid's range of -1 to 1.
struct GridTaps {
    GridTaps(const Sampling& sampling, double unit, std::int64_t size) {
        using enum Sampling::Mode;
        const double given =
            sampling.align_corners != 0 ? (unit + 1) / 2 * (size - 1) : ((unit + 1) * size - 1) / 2;
        const double x = std::fmin(std::fmax(given, -0x1p32), 0x1p32);
        const bool is_cubic = sampling.mode == bicubic;
        const double place = sampling.mode == nearest ? std::nearbyint(x) : x;
        const std::int64_t first = whole_part(std::floor(place)) - (is_cubic ? 1 : 0);
        for (std::int64_t pixel = first; pixel < first + (is_cubic ? 4 : 2); ++pixel) {
            pixels[count] = padded_pixel(sampling, pixel, size);
            weights[count] = is_cubic ? cubic_weight(place - pixel, -0.75) : 1 - std::abs(place - pixel);
            if (weights[count] != 0) ++count;
        }
    }

    int count = 0;
    std::array<std::int64_t, 4> pixels{};
    std::array<double, 4> weights{};
};

void run_grid_sample(Call& call) {
    const auto sampling = call.attributes<Sampling>();
    if (sampling.mode < Sampling::Mode::bilinear || sampling.mode > Sampling::Mode::nearest)
        refuse("mode {} is not modelled", static_cast<std::int64_t>(sampling.mode));
    const Array image = call.input().load();
    const Array grid = call.inputs[1].load();
    const int width = call.input().logical_axis(3);
    const int height = call.input().logical_axis(2);
    const int batch = call.input().logical_axis(0);

    call.write(generate(call.output().shape(), [&](Index index) {
        const GridTaps columns(sampling, grid.at({0, index[width], index[height], index[batch]}),
                               image.shape[width]);
        const GridTaps rows(sampling, grid.at({1, index[width], index[height], index[batch]}),
                            image.shape[height]);
        double sum = 0;
        for (int y = 0; y < rows.count; ++y) {
            for (int x = 0; x < columns.count; ++x) {
                index[height] = rows.pixels[y];
                index[width] = columns.pixels[x];
                sum += rows.weights[y] * columns.weights[x] * image.at_or_zero(index);
            }
        }
        return sum;
    }));
}

}  // namespace

const Family families::grid_sample{
    {"grid_sample", run_grid_sample, 2},
};

}  // namespace vpu::kernels
