#include <algorithm>
#include <cmath>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

double sort_key(double value, bool rising) {
    if (std::isnan(value)) return HUGE_VAL;
    return rising ? value : -value;
}

Whole sort_key(Whole value, bool rising) { return rising ? value : ~value; }

/// Of equal values the first wins. The second input, if any, is scratch space.
template <typename Number>
void run_top_k(Call& call) {
    const auto attributes = call.attributes<TopKAttributes>();
    const int axis = call.input().axis(attributes.axis);
    const ArrayOf<Number> array = call.input().load<Number>();
    Shape shape = array.shape;
    shape[axis] = attributes.count;
    if (attributes.count < 1 || attributes.count > array.shape[axis])
        refuse("it takes {} of {} elements", attributes.count, array.shape[axis]);

    ArrayOf<Number> ranking = array;
    transform_groups(ranking, 1U << axis, call.pool, [&](std::span<Number> line) {
        std::vector<std::pair<Number, std::size_t>> keys(line.size());
        for (std::size_t i = 0; i < line.size(); ++i) {
            keys[i] = {sort_key(line[i], attributes.smallest != 0), i};
        }
        std::partial_sort(keys.begin(), keys.begin() + attributes.count, keys.end());
        for (std::int64_t i = 0; i < attributes.count; ++i) line[i] = static_cast<Number>(keys[i].second);
        if (attributes.order == TopKAttributes::Order::by_index)
            std::sort(line.begin(), line.begin() + attributes.count);
    });
    call.write(generate<Number>(shape, [&](Index index) {
        index[axis] = static_cast<std::int64_t>(ranking.at(index));
        return array.at(index);
    }));
    call.write(generate(shape, [&](const Index& index) { return static_cast<double>(ranking.at(index)); }),
               1);
}

}  // namespace

const Family families::top_k{
    {"topk", by_type<run_top_k<double>, run_top_k<Whole>>, 1, 1},
    {"topk_dma", by_type<run_top_k<double>, run_top_k<Whole>>, 2},
};

}  // namespace vpu::kernels
