#include "sim/compiler/ir/view.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

namespace vpu::compiler::lowering {
namespace {

/// The offset of each element, in row-major order.
Shape offsets_of(const View& view) {
    Shape offsets{view.offset};
    for (int axis = 0; axis < view.rank(); ++axis) {
        Shape longer;
        for (const std::int64_t start : offsets) {
            for (std::int64_t i = 0; i < view.shape[axis]; ++i)
                longer.push_back(start + i * view.strides[axis]);
        }
        offsets = longer;
    }
    return offsets;
}

View random_view(std::mt19937& random) {
    Shape shape(4);
    for (std::int64_t& size : shape) size = 1 + random() % 6;
    Axes order{0, 1, 2, 3};
    if (random() % 2 == 0) std::shuffle(order.begin(), order.end(), random);
    const View view = View{0, 0, shape, dense_strides(shape)}.transposed(order);
    const int axis = static_cast<int>(random() % 4);
    return view.sliced(axis, view.shape[axis] / 3, view.shape[axis] - view.shape[axis] / 3);
}

TEST_CASE("A reshaped view has the same elements in the same order") {
    std::mt19937 random(1);
    int reshaped = 0;
    for (int trial = 0; trial < 500; ++trial) {
        const View view = random_view(random);
        Shape shape{volume(view.shape)};
        for (const int factor : {2, 3, 2}) {
            if (shape.back() % factor != 0 || random() % 3 == 0) continue;
            shape.back() /= factor;
            shape.insert(shape.end() - 1, factor);
        }
        if (const auto result = view.reshaped(shape)) {
            ++reshaped;
            REQUIRE(offsets_of(*result) == offsets_of(view));
        }
    }
    CHECK(reshaped > 100);
}

TEST_CASE("A move between views pairs their elements") {
    std::mt19937 random(2);
    for (int trial = 0; trial < 200; ++trial) {
        const View view = random_view(random);
        Shape read(volume(view.shape), -1);
        for_each_element(move_between(view, {0, 0, view.shape, dense_strides(view.shape)}),
                         [&](std::int64_t from, std::int64_t to) { read.at(to) = from; });
        REQUIRE(read == offsets_of(view));
    }
}

}  // namespace
}  // namespace vpu::compiler::lowering
