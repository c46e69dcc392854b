#include "models/isa/operator_attributes.h"
#include "models/shave_kernels/planar.h"
#include "models/shave_kernels/registry.h"

// Sums of a table's rows. The inputs are the table, the rows to take, what puts them in bags unless they are
// packed, and perhaps their weights.
namespace vpu::kernels {
namespace {

using Bags = EmbeddingAttributes::Bags;

/// For each bag, its places in the list of rows.
std::vector<Integers> bag_members(const Call& call, Bags kind, std::int64_t bags) {
    const Shape& list = call.inputs[1].shape();
    const Array marks = call.inputs[kind == Bags::packed ? 1 : 2].load_indices();
    if (kind == Bags::by_offsets && !std::ranges::is_sorted(marks.values)) refuse("its offsets decrease");
    std::vector<Integers> members(bags);
    for (std::int64_t place = 0; place < element_count(list); ++place) {
        std::int64_t bag = place / list[0];
        if (kind == Bags::by_segments) bag = whole_part(marks.at({place}));
        if (kind == Bags::by_offsets)
            bag = std::ranges::upper_bound(marks.values, place) - marks.values.begin() - 1;
        if (bag >= 0 && bag < bags) members[bag].push_back(place);
    }
    return members;
}

template <Bags kind, typename Number>
void sum_bags_in(Call& call) {
    const std::int64_t default_row = call.attributes(EmbeddingAttributes{.bags = kind}).default_row;
    const TensorView& table = call.input();
    std::ranges::for_each(call.inputs, require_planar);
    require_planar(call.output());
    const int outermost = table.logical_axis(0);
    const std::vector<Integers> members = bag_members(call, kind, call.output().shape()[outermost]);
    const Array rows = call.inputs[1].load_indices();
    std::vector<Number> weights(rows.values.size(), 1);
    if (call.inputs.size() == (kind == Bags::packed ? 3 : 4))
        weights = call.inputs.back().load<Number>().values;
    if (weights.size() != rows.values.size()) refuse("its weights do not fit its indices");

    call.write(generate<Number>(call.output().shape(), [&](Index index) {
        const Integers& bag = members[index[outermost]];
        index[outermost] = default_row;
        Number sum = bag.empty() && default_row != -1 ? table.at<Number>(index) : 0;
        for (const std::int64_t place : bag) {
            index[outermost] = whole_part(rows.values[place]);
            sum = wrapped_sum(sum, wrapped_product(weights[place], table.at<Number>(index)));
        }
        return sum;
    }));
}

template <Bags kind>
constexpr auto sum_bags = by_type<sum_bags_in<kind, double>, sum_bags_in<kind, Whole>>;

}  // namespace

const Family families::embedding{
    {"embedding_bag_offsets_sum", sum_bags<Bags::by_offsets>, 3, 1},
    {"embedding_bag_packed_sum", sum_bags<Bags::packed>, 2, 1},
    {"embedding_segments_sum", sum_bags<Bags::by_segments>, 3, 1},
};

}  // namespace vpu::kernels
