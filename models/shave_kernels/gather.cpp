#include <algorithm>

#include "models/shave_kernels/attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

Array load_indices(const TensorView& tensor) {
    if (is_float(tensor.type())) refuse("its indices are {}", name(tensor.type()));
    return tensor.load();
}

/// A negative index counts from the end.
std::int64_t resolve_index(double index, std::int64_t size) {
    return static_cast<std::int64_t>(index) + (index < 0 ? size : 0);
}

void run_gather(Call& call) {
    const auto attributes = call.attributes<GatherAttributes>();
    const TensorView& data = call.input();
    const Array indices = load_indices(call.inputs[1]);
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

    call.write(generate(shape, [&](Index index) {
        std::int64_t batch = 0;
        for (int i = data.rank() - 1; i >= first_batch_axis; --i) batch = batch * shape[i] + index[i];
        index[axis] = resolve_index(indices.values[batch * shape[axis] + index[axis]], data.shape()[axis]);
        // The operator defines what lies outside as zero.
        return index[axis] < 0 || index[axis] >= data.shape()[axis] ? 0 : data.at(index);
    }));
}

}  // namespace

Family gather() {
    static constexpr auto all = std::to_array<Kernel>({
        {"gather", run_gather, 2},
    });
    return all;
}

}  // namespace vpu::kernels
