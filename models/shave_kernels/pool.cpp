#include <algorithm>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/planar.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

/// The part of one window that lies inside the input.
struct Window {
    Index first{};
    Shape taps = scalar_shape;
    Shape steps = scalar_shape;
    double padded_taps = 1;  ///< those inside the input or its padding

    [[nodiscard]] Index place(const Index& tap) const {
        Index result = first;
        for (int axis = 0; axis < max_axes; ++axis) result[axis] += tap[axis] * steps[axis];
        return result;
    }
};

std::int64_t taps_before(std::int64_t limit, std::int64_t start, std::int64_t step, std::int64_t taps) {
    return std::clamp<std::int64_t>((limit - start + step - 1) / step, 0, taps);
}

Window window_at(const TensorView& input, const PoolAttributes& pool, const Index& output) {
    if (input.rank() < 3 || input.rank() > 5) refuse("tensors of rank {} are not modelled", input.rank());
    Window window{.first = output};
    for (int i = 5 - input.rank(); i < 3; ++i) {
        const int axis = input.logical_axis(input.rank() - 3 + i);
        const std::int64_t step = pool.dilations[i];
        if (step < 1 || pool.window[i] < 1) refuse("its window is empty");
        const std::int64_t start = output[axis] * pool.strides[i] - pool.pads_before[i];
        const std::int64_t skipped = taps_before(0, start, step, pool.window[i]);
        window.first[axis] = start + skipped * step;
        window.steps[axis] = step;
        window.taps[axis] = taps_before(input.shape()[axis], start, step, pool.window[i]) - skipped;
        window.padded_taps *= static_cast<double>(
            taps_before(input.shape()[axis] + pool.pads_after[i], start, step, pool.window[i]));
    }
    return window;
}

double window_sum(const Array& array, const Window& window) {
    double sum = 0;
    Index tap{};
    for (std::int64_t left = element_count(window.taps); left > 0; --left, advance(tap, window.taps))
        sum += array.at(window.place(tap));
    return sum;
}

Index place_of_largest(const Array& array, const Window& window) {
    if (element_count(window.taps) == 0) refuse("a window holds only padding");
    Index best = window.first;
    for (Index tap{}; advance(tap, window.taps);) {
        if (array.at(window.place(tap)) > array.at(best)) best = window.place(tap);
    }
    return best;
}

template <bool dilated>
void run_average_pool(Call& call) {
    const auto pool = call.attributes(PoolAttributes{.has_dilations = dilated, .is_average = true});
    const Array array = call.input().load();
    call.write(generate(call.output().shape(), [&](const Index& index) {
        const Window window = window_at(call.input(), pool, index);
        const double count =
            pool.excludes_padding != 0 ? static_cast<double>(element_count(window.taps)) : window.padded_taps;
        return window_sum(array, window) / std::max(count, 1.0);
    }));
}

void write_maxima(Call& call, const Array& array, const PoolAttributes& pool) {
    call.write(generate(call.output().shape(), [&](const Index& index) {
        return array.at(place_of_largest(array, window_at(call.input(), pool, index)));
    }));
}

void run_max_pool(Call& call) { write_maxima(call, call.input().load(), call.attributes<PoolAttributes>()); }

void run_max_pool_with_indices(Call& call) {
    const auto pool = call.attributes(PoolAttributes{.has_dilations = true});
    const auto whole = call.attributes<PoolIndexAttributes>();
    const TensorView& input = call.input();
    const Array array = input.load();
    write_maxima(call, array, pool);
    call.write(generate(call.output().shape(),
                        [&](const Index& index) {
                            const Index best = place_of_largest(array, window_at(input, pool, index));
                            double flat = 0;
                            for (int i = 5 - input.rank(); i < 5; ++i) {
                                if (i < whole.first_axis) continue;
                                const std::int64_t along =
                                    best[input.logical_axis(i + input.rank() - 5)] + whole.input_offset[i];
                                flat = flat * static_cast<double>(whole.whole_input[i]) +
                                       static_cast<double>(along);
                            }
                            return flat;
                        }),
               1);
}

Window adaptive_window(const Shape& input, const Shape& output, const Index& index) {
    Window window;
    for (int axis = 0; axis < max_axes; ++axis) {
        window.first[axis] = index[axis] * input[axis] / output[axis];
        window.taps[axis] =
            ((index[axis] + 1) * input[axis] + output[axis] - 1) / output[axis] - window.first[axis];
    }
    return window;
}

/// The second input repeats the output's size.
void run_adaptive_pool(Call& call) {
    const Array array = call.input().load();
    const Shape& shape = call.output().shape();
    call.write(generate(shape, [&](const Index& index) {
        const Window window = adaptive_window(array.shape, shape, index);
        return window_sum(array, window) / static_cast<double>(element_count(window.taps));
    }));
}

/// The second output has each maximum's place within its channel.
void run_adaptive_max_pool(Call& call) {
    const Array array = planar_copy(call.input());
    const std::int64_t channel_size = std::ssize(array.values) /
                                      call.input().shape()[call.input().logical_axis(0)] /
                                      call.input().shape()[call.input().logical_axis(1)];
    const Shape shape = planar_shape(call.output());
    Array places = generate(shape, [&](const Index& index) {
        return array.position(place_of_largest(array, adaptive_window(array.shape, shape, index)));
    });
    generate_planar(call, [&](const Index& index) { return array.values[whole_part(places.at(index))]; });
    for (double& place : places.values) place = whole_part(place) % channel_size;
    write_planar(call, places, 1);
}

}  // namespace

const Family families::pool{
    {"adaptive_max_pool", run_adaptive_max_pool, 2},
    {"adaptive_pool", run_adaptive_pool, 2},
    {"avg_pool", run_average_pool<false>},
    {"avg_pool16", run_average_pool<true>},
    {"max_pool", run_max_pool},
    {"max_pool8", run_max_pool_with_indices},
};

}  // namespace vpu::kernels
