#pragma once

#include <algorithm>
#include <string_view>

#include "models/isa/attribute_stream.h"
#include "models/shave_kernels/tensor_view.h"
#include "models/support/error.h"
#include "models/timeline/events.h"

namespace vpu::kernels {

/// What a kernel sees of one invocation.
struct Call {
    template <typename Attributes>
    Attributes attributes(Attributes result = {}) {
        stream.rank = inputs[0].rank();
        result.transfer(stream);
        return result;
    }

    [[nodiscard]] const TensorView& input() const { return inputs[0]; }
    [[nodiscard]] const TensorView& output(int index = 0) const {
        if (index >= std::ssize(outputs)) refuse("it has only {} outputs", outputs.size());
        return outputs[index];
    }
    template <typename Number>
    void write(const ArrayOf<Number>& result, int index = 0) {
        counts += output(index).store(result);
    }

    /// Writes the input as `change` leaves it. That gets some whole rows of `length` at a time, on any
    /// thread.
    void transform_rows(std::size_t length, Callback<void(Values)> change);
    /// The same for each group along `axes`, with the input taken to have `shape`.
    void transform_groups(const Shape& shape, AxisSet axes, Callback<void(Values)> change);

    std::vector<TensorView> inputs, outputs;
    AttributeStream stream;
    ThreadPool& pool;
    ValueCounts counts;
};

struct Kernel {
    std::string_view name;  ///< Intel's, as in configs/shave/kernels.txt
    void (*run)(Call&);
    int inputs = 1;
    int optional_inputs = 0;
};

using Family = std::initializer_list<Kernel>;

// Each is defined by the file of its name.
namespace families {
extern const Family activations, attention, colour, convert, decoders, delta_rule, detection_output,
    elementwise, embedding, fourier, gather, generators, grid_sample, gru, interpolate, lstm, movement, mvn,
    normalise, pool, products, quantise, rearrange, reduce, regions, rope, scatter, shapes, softmax,
    suppression, top_k, weight_tables;

constexpr std::array all{
    &activations, &attention,   &colour,   &convert,      &decoders,   &delta_rule,  &detection_output,
    &elementwise, &embedding,   &fourier,  &gather,       &generators, &grid_sample, &gru,
    &interpolate, &lstm,        &movement, &mvn,          &normalise,  &pool,        &products,
    &quantise,    &rearrange,   &reduce,   &regions,      &rope,       &scatter,     &shapes,
    &softmax,     &suppression, &top_k,    &weight_tables};
}  // namespace families

/// Some kernels then compute in `Whole`: exactly, and wrapping.
inline bool has_only_integers(const Call& call) {
    return !is_float(call.output().type()) &&
           std::ranges::none_of(call.inputs, [](const TensorView& input) { return is_float(input.type()); });
}

template <void (*on_reals)(Call&), void (*on_integers)(Call&)>
void by_type(Call& call) {
    (has_only_integers(call) ? on_integers : on_reals)(call);
}

/// An operator on signed integers must not overflow, and on unsigned ones it wraps.
template <typename Operator>
struct Wrapping {
    double operator()(double a, double b) const { return Operator()(a, b); }
    Whole operator()(Whole a, Whole b) const {
        return static_cast<Whole>(Operator()(static_cast<std::uint64_t>(a), static_cast<std::uint64_t>(b)));
    }
};

constexpr Wrapping<std::plus<>> wrapped_sum;
constexpr Wrapping<std::minus<>> wrapped_difference;
constexpr Wrapping<std::multiplies<>> wrapped_product;

/// Hands the call's tensors to the user's function, and stores what it computes.
ValueCounts run_custom_kernel(const ShaveCall& shave, const Memories& memories);

/// Reads the sizes of a call's dynamic inputs and sets those of its outputs, so that the kernel sees ordinary
/// tensors. False if the outputs are empty, which leaves nothing to compute.
bool size_tensors(std::string_view kernel, Call& call);

/// An input that lists something for each axis of `tensor`, the batch first, put in memory order. Leading
/// axes that it leaves out get `fill`.
Index logical_list(const TensorView& list, const TensorView& tensor, std::int64_t fill);

}  // namespace vpu::kernels
