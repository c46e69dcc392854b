#include <algorithm>
#include <cmath>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

/// Of equal values the first wins. The second input, if any, is scratch space.
void run_top_k(Call& call) {
    const auto attributes = call.attributes<TopKAttributes>();
    const int axis = call.input().axis(attributes.axis);
    const Array array = call.input().load();
    Shape shape = array.shape;
    shape[axis] = attributes.count;
    if (attributes.count < 1 || attributes.count > array.shape[axis])
        refuse("it takes {} of {} elements", attributes.count, array.shape[axis]);

    Array ranking = array;
    transform_groups(ranking, 1U << axis, call.pool, [&](Values line) {
        std::vector<std::pair<double, std::size_t>> keys(line.size());
        for (std::size_t i = 0; i < line.size(); ++i) {
            const double key = attributes.smallest != 0 ? line[i] : -line[i];
            keys[i] = {std::isnan(key) ? HUGE_VAL : key, i};
        }
        std::partial_sort(keys.begin(), keys.begin() + attributes.count, keys.end());
        for (std::int64_t i = 0; i < attributes.count; ++i) line[i] = static_cast<double>(keys[i].second);
        if (attributes.order == TopKAttributes::Order::by_index)
            std::sort(line.begin(), line.begin() + attributes.count);
    });
    call.write(generate(shape, [&](Index index) {
        index[axis] = static_cast<std::int64_t>(ranking.at(index));
        return array.at(index);
    }));
    call.write(generate(shape, [&](const Index& index) { return ranking.at(index); }), 1);
}

}  // namespace

Family top_k() {
    static constexpr auto all = std::to_array<Kernel>({
        {"topk", run_top_k, 1, 1},
    });
    return all;
}

}  // namespace vpu::kernels
