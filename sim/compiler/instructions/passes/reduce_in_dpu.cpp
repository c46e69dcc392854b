#include <algorithm>
#include <numeric>

#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {
namespace {

/// A kernel's scalar steps for each row cost more than a DPU task from about here on.
constexpr std::int64_t least_rows = 256;

View add_channels(Builder& builder, const View& view, int axis, bool averages) {
    Axes axis_last(view.rank());
    std::iota(axis_last.begin(), axis_last.end(), 0);
    std::swap(axis_last[axis], axis_last.back());
    const std::int64_t count = view.shape[axis];
    const Filter ones{
        1, 1, 1, count, std::vector<float>(count, 1), {averages ? 1 / static_cast<float>(count) : 1}, {0}};
    return convolve_rows(builder, builder.to_half(view).transposed(axis_last), ones).transposed(axis_last);
}

}  // namespace

const Pass reduce_in_dpu_pass{
    "reduce-in-dpu",
    "Takes sums, means and maxima over many pixels with pools and convolutions instead of on the SHAVEs"};

std::optional<View> reduce_in_dpu(Builder& builder, const View& view, const Axes& axes, std::string_view op) {
    const int channels = view.inner_axis();
    if (!builder.runs(reduce_in_dpu_pass) || builder.in_fp32 || channels < 0 || view.rank() > 4 ||
        builder.tensor(view).home != Tensor::Home::free ||
        volume(view.shape) < least_rows * view.shape[channels] ||
        (op != "ReduceSum" && op != "ReduceMean" && op != "ReduceMax"))
        return std::nullopt;
    if (std::ranges::count(axes, channels) > 0) {
        if (axes.size() > 1 || op == "ReduceMax" || view.shape[channels] > max_summed_channels)
            return std::nullopt;
        return add_channels(builder, view, channels, op == "ReduceMean");
    }

    // As an image, with the other axes in the order in which they lie.
    View padded = view;
    while (padded.rank() < 4) padded = padded.repeated(padded.rank(), 1);
    Axes order{0, 1, 2, 3};
    std::erase(order, channels);
    std::ranges::stable_sort(order, std::greater{}, [&](std::int64_t axis) {
        return padded.shape[axis] == 1 ? std::numeric_limits<std::int64_t>::max() : padded.strides[axis];
    });
    order.insert(order.begin() + 1, channels);
    if (padded.shape[order[0]] > 1) return std::nullopt;
    const std::array pooled{std::ranges::count(axes, order[2]) > 0, std::ranges::count(axes, order[3]) > 0};
    const View result = pool_globally(builder, builder.to_half(padded.transposed(order)),
                                      op == "ReduceMax" ? DpuOperation::max_pool : DpuOperation::average_pool,
                                      pooled, op == "ReduceSum");
    Axes back(4);
    for (int axis = 0; axis < 4; ++axis) back[order[axis]] = axis;
    return result.transposed(back);
}

}  // namespace vpu::compiler::lowering
