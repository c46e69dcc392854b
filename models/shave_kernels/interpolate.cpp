#include <algorithm>
#include <cmath>

#include "models/isa/shape_attributes.h"
#include "models/shave_kernels/arithmetic.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

using Resize = InterpolateAttributes;

/// One axis of the whole tensors.
struct ResizedAxis {
    float input_size, output_size, scale;
};

/// It is in fp32, as the operator defines it, since a nearest neighbour can depend on the rounding.
float source_coordinate(Resize::Coordinates coordinates, const ResizedAxis& axis, float x) {
    using enum Resize::Coordinates;
    switch (coordinates) {
        case half_pixel: return (x + 0.5F) / axis.scale - 0.5F;
        case pytorch_half_pixel: return axis.output_size > 1 ? (x + 0.5F) / axis.scale - 0.5F : 0;
        case asymmetric: return x / axis.scale;
        case tf_half_pixel: return (x + 0.5F) / axis.scale;
        case align_corners:
            return axis.output_size > 1 ? x * (axis.input_size - 1) / (axis.output_size - 1) : 0;
    }
    refuse("coordinate mode {} is not modelled", static_cast<std::int64_t>(coordinates));
}

double nearest_to(Resize::Rounding rounding, double x, bool shrinks) {
    using enum Resize::Rounding;
    switch (rounding) {
        case ties_down: return std::ceil(x - 0.5);
        case ties_up: return std::floor(x + 0.5);
        case down: return std::floor(x);
        case up: return std::ceil(x);
        case simple: return shrinks ? std::ceil(x) : std::trunc(x);
    }
    refuse("rounding mode {} is not modelled", static_cast<std::int64_t>(rounding));
}

/// The weight of the input element at `place` in the value at `x`.
double tap_weight(const Resize& resize, double x, double place, bool shrinks) {
    using enum Resize::Mode;
    switch (resize.mode) {
        case nearest: return nearest_to(resize.rounding, x, shrinks) == place ? 1 : 0;
        case linear:
        case linear_onnx: return std::max(1 - std::abs(x - place), 0.0);
        case cubic: return cubic_weight(x - place, resize.cubic_coefficient);
    }
    refuse("mode {} is not modelled", static_cast<std::int64_t>(resize.mode));
}

struct Tap {
    std::int64_t place;
    double weight;
};

std::vector<Tap> taps_for(const Resize& resize, const ResizedAxis& axis, std::int64_t output) {
    // A smaller weight is rounding noise, and the compiler may have left its element out of this part.
    constexpr double least_weight = 1e-4;
    const double x = source_coordinate(resize.coordinates, axis, static_cast<float>(output));
    std::vector<Tap> taps;
    for (int step = -1; step <= 2; ++step) {
        const double place = std::floor(x) + step;
        const double weight = tap_weight(resize, x, place, axis.scale < 1);
        if (std::abs(weight) > least_weight)
            taps.push_back(
                {static_cast<std::int64_t>(std::clamp<double>(place, 0, axis.input_size - 1)), weight});
    }
    return taps;
}

Array resize_along(const Call& call, const Resize& resize, int which, const Array& array) {
    const int axis = call.input().logical_axis(resize.axes[which]);
    if (call.input().is_dynamic() && resize.whole_input[axis] != array.shape[axis])
        refuse("resizing along a dynamic axis is not modelled");
    ResizedAxis whole{static_cast<float>(resize.whole_input[axis]),
                      static_cast<float>(resize.whole_output[axis]), 0};
    whole.scale = resize.uses_scales == 1 ? resize.scales.at(which) : whole.output_size / whole.input_size;
    if (whole.input_size < 1 || !std::isnormal(whole.scale))
        refuse("it scales {} elements by {}", whole.input_size, whole.scale);

    Shape shape = array.shape;
    shape[axis] = call.output().shape()[axis];
    std::vector<std::vector<Tap>> taps(shape[axis]);
    for (std::int64_t i = 0; i < shape[axis]; ++i)
        taps[i] = taps_for(resize, whole, resize.output_offset[axis] + i);
    return generate(shape, [&](Index index) {
        double sum = 0;
        for (const Tap& tap : taps[index[axis]]) {
            index[axis] = tap.place - resize.input_offset[axis];
            sum += tap.weight * array.at(index);
        }
        return sum;
    });
}

void write_resized(Call& call, const Resize& resize) {
    const TensorView& input = call.input();
    if (input.rank() != 4) refuse("tensors of rank {} are not modelled", input.rank());
    const std::array axes{input.logical_axis(resize.axes[0]), input.logical_axis(resize.axes[1])};
    Shape shape = input.shape();
    for (const int axis : axes) shape[axis] = call.output().shape()[axis];
    if (shape != call.output().shape())
        refuse("its output differs from its input along an axis that it keeps");
    // The axis that grows less goes first, which keeps the intermediate array small.
    const int first =
        shape[axes[0]] * input.shape()[axes[1]] <= shape[axes[1]] * input.shape()[axes[0]] ? 0 : 1;
    call.write(resize_along(call, resize, 1 - first, resize_along(call, resize, first, input.load())));
}

/// The optional inputs are tables of the coordinates and weights that the attributes already determine.
void run_interpolate(Call& call) { write_resized(call, call.attributes<Resize>()); }

/// The second input has the scales of the two axes, or of all. The others are scratch space.
void run_interpolate_dma(Call& call) {
    Resize resize = call.attributes<ScaledResizeAttributes>().resize;
    const std::vector<double> scales = call.inputs[1].load().values;
    Shape shape = call.input().shape();
    resize.whole_input.assign(shape.begin(), shape.end());
    if (scales.size() != 2 && std::ssize(scales) != call.input().rank())
        refuse("it has {} scales", scales.size());
    for (int which = 0; which < 2; ++which) {
        std::int64_t& size = shape[call.input().logical_axis(resize.axes[which])];
        const float scale = resize.scales.at(which) =
            static_cast<float>(scales.at(scales.size() == 2 ? which : resize.axes[which]));
        if (!(scale > 0 && scale < 0x1p16)) refuse("it scales {} elements by {}", size, scale);
        size = static_cast<std::int64_t>(static_cast<float>(size) * scale + 1e-6F);
    }
    call.outputs[0].resize(shape);
    resize.whole_output.assign(shape.begin(), shape.end());
    resize.input_offset = resize.output_offset = Integers(max_axes);
    resize.uses_scales = 1;
    write_resized(call, resize);
}

}  // namespace

const Family families::interpolate{
    {"interpolate", run_interpolate, 1, 2},
    {"interpolate_dma", run_interpolate_dma, 2, 3},
};

}  // namespace vpu::kernels
