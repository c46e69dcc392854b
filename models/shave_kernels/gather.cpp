#include <algorithm>
#include <numeric>
#include <utility>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

template <typename Number>
void run_gather(Call& call) {
    const auto attributes = call.attributes<GatherAttributes>();
    const TensorView& data = call.input();
    const Array indices = call.inputs[1].load_indices();
    const int axis = data.axis(attributes.axis);
    const int first_batch_axis =
        attributes.batch_axes == 0 ? data.rank() : data.rank() - 1 - data.axis(attributes.batch_axes - 1);

    Shape batches = data.shape();
    std::fill_n(batches.begin(), first_batch_axis, 1);
    Shape shape = data.shape();
    shape[axis] = std::ssize(indices.values) / element_count(batches);
    if (axis >= first_batch_axis || shape[axis] > element_count(call.output().shape()) ||
        element_count(data.shape()) / data.shape()[axis] >
            element_count(call.output().shape()) / std::max<std::int64_t>(shape[axis], 1))
        refuse("its indices do not fit its tensors");

    // OpenVINO defines what lies outside the table as zero. In ONNX it is an error, which the reference
    // compiler asks for with a negative rank.
    const auto place_of = attributes.index_rank < 0 ? checked_index : resolve_index;
    call.write(generate<Number>(shape, [&](Index index) {
        std::int64_t batch = 0;
        for (int i = data.rank() - 1; i >= first_batch_axis; --i) batch = batch * shape[i] + index[i];
        index[axis] = place_of(indices.values[batch * shape[axis] + index[axis]], data.shape()[axis]);
        return index[axis] < 0 || index[axis] >= data.shape()[axis] ? 0 : data.at<Number>(index);
    }));
}

/// The reference compiler's own: it makes indices fit for a DMA, which neither wraps nor checks them.
void run_resolve_indices(Call& call) {
    const std::int64_t size = call.attributes<OneInteger>().value;
    Array indices = call.input().load_indices();
    for (double& index : indices.values) index = static_cast<double>(checked_index(index, size));
    call.write(indices);
}

template <typename Number>
void run_gather_elements(Call& call) {
    const TensorView& data = call.input();
    const int axis = data.axis(call.attributes<OneInteger>().value);
    const Array indices = call.inputs[1].load_indices();
    call.write(generate<Number>(indices.shape, [&](Index index) {
        index[axis] = checked_index(indices.at(index), data.shape()[axis]);
        return data.at<Number>(index);
    }));
}

/// Each row of the indices selects a slice. The data is seen in the shape that the attributes give, if any.
template <typename Number>
void run_gather_nd(Call& call) {
    const auto attributes = call.attributes<GatherNdAttributes>();
    const ArrayOf<Number> data = call.input().load<Number>();
    const Array indices = call.inputs[1].load_indices();
    Integers sizes(attributes.sizes.begin(), attributes.sizes.end());
    if (sizes.empty()) sizes.assign(data.shape.begin(), data.shape.begin() + call.input().rank());
    const std::int64_t depth = indices.shape[0];
    if (attributes.batch_axes < 0 || attributes.batch_axes > std::ssize(sizes) - depth ||
        std::accumulate(sizes.begin(), sizes.end(), 1.0, [](double product, std::int64_t size) {
            return product * std::max(static_cast<double>(size), 0.0);
        }) != static_cast<double>(data.values.size()))
        refuse("its attributes do not fit its tensors");

    const auto batch_sizes = sizes.end() - attributes.batch_axes;
    const auto batches = std::accumulate(batch_sizes, sizes.end(), std::int64_t{1}, std::multiplies());
    const auto slice =
        std::accumulate(sizes.begin(), batch_sizes - depth, std::int64_t{1}, std::multiplies());
    const std::int64_t rows = std::ssize(indices.values) / depth;
    ArrayOf<Number> result(call.output().shape());
    if (rows % batches != 0 || std::ssize(result.values) / rows != slice)
        refuse("its indices do not fit its tensors");
    for (std::int64_t row = 0; row < rows; ++row) {
        std::int64_t place = row / (rows / batches);
        for (std::int64_t i = 0; i < depth; ++i) {
            const std::int64_t size = batch_sizes[-1 - i];
            place = place * size + checked_index(indices.values[row * depth + i], size);
        }
        std::copy_n(data.values.begin() + place * slice, slice, result.values.begin() + row * slice);
    }
    call.write(result);
}

void run_one_hot(Call& call) {
    const auto attributes = call.attributes<OneHotAttributes>();
    // The input has the output's rank, and the new axis is counted as if it had not.
    const Array indices = call.input().load_indices();
    const bool same_rank = call.input().rank() == call.output().rank();
    const int axis = call.output().axis(attributes.axis - (same_rank && attributes.axis > 0 ? 1 : 0));
    if (call.output().shape()[axis] != attributes.depth) refuse("its depth is not that of its output");
    Shape shape = call.output().shape();
    shape[axis] = 1;
    if (element_count(shape) != std::ssize(indices.values)) refuse("its indices do not fit its tensors");
    Array chosen(shape);
    chosen.values = indices.values;
    call.write(generate(call.output().shape(), [&](Index index) {
        const std::int64_t place = std::exchange(index[axis], 0);
        const bool on =
            resolve_index(chosen.at(index), attributes.wrap_negative != 0 ? attributes.depth : 0) == place;
        return on ? attributes.on : attributes.off;
    }));
}

}  // namespace

const Family families::gather{
    {"gather", by_type<run_gather<double>, run_gather<Whole>>, 2},
    {"gatherND", by_type<run_gather_nd<double>, run_gather_nd<Whole>>, 2},
    {"gather_elements", by_type<run_gather_elements<double>, run_gather_elements<Whole>>, 2},
    {"onehot", run_one_hot},
    {"resolve_indices", run_resolve_indices},
};

}  // namespace vpu::kernels
