#include "models/shave_kernels/registry.h"

#include <cmath>
#include <cstring>

#include "models/custom_operators/invocation.h"
#include "models/isa/geometry.h"
#include "models/shave_kernels/tensor_view.h"
#include "models/support/error.h"
#include "models/values/float16.h"

// Integers are copied as bytes, since an `Array` would round the largest of them.
namespace vpu::kernels {
namespace {

using Extent = custom::Invocation::Extent;

/// Calls `visit(offset in memory, offset in the dense copy)` for each element, in bytes.
template <typename Visit>
void for_each_offset(const ShaveTensor& tensor, const Extent& extent, DataType dense_type, Visit visit) {
    const auto stride = [&](int axis) {
        return tensor.sizes.at(axis) == 1 ? 0 : tensor.strides_bits.at(axis) / 8;
    };
    const std::int64_t z_stride = stride(0), x_stride = stride(1), y_stride = stride(2);
    std::int64_t dense = 0;
    for (std::int64_t y = 0; y < extent[2]; ++y) {
        for (std::int64_t x = 0; x < extent[1]; ++x) {
            for (std::int64_t z = 0; z < extent[0]; ++z, dense += bits(dense_type) / 8)
                visit(y * y_stride + x * x_stride + z * z_stride, dense);
        }
    }
}

void load_dense(const ShaveTensor& tensor, const Extent& extent, Bytes memory, custom::Tensor& copy) {
    copy.bytes.resize(copy.size_bytes());
    for_each_offset(tensor, extent, copy.type, [&](std::int64_t stored, std::int64_t dense) {
        if (is_float(copy.type)) {
            const float value = from_f16(memory[stored] | memory[stored + 1] << 8);
            std::memcpy(&copy.bytes[dense], &value, sizeof value);
        } else {
            std::memcpy(&copy.bytes[dense], &memory[stored], bits(copy.type) / 8);
        }
    });
}

ValueCounts store_dense(const ShaveTensor& tensor, const Extent& extent, WritableBytes memory,
                        const custom::Tensor& copy) {
    ValueCounts counts{.written = copy.elements()};
    for_each_offset(tensor, extent, copy.type, [&](std::int64_t stored, std::int64_t dense) {
        if (is_float(copy.type)) {
            float value = 0;
            std::memcpy(&value, &copy.bytes[dense], sizeof value);
            const std::uint16_t half = to_f16(value);
            counts.note_f16(value);
            counts.overflowed += std::isfinite(value) && !std::isfinite(from_f16(half)) ? 1 : 0;
            std::memcpy(&memory[stored], &half, sizeof half);
        } else {
            std::memcpy(&memory[stored], &copy.bytes[dense], bits(copy.type) / 8);
        }
    });
    return counts;
}

}  // namespace

ValueCounts run_custom_kernel(const ShaveCall& shave, const Memories& memories) {
    const custom::Operator& known = custom::require_operator(shave.kernel);
    try {
        auto [call, extents] = custom::Invocation(memories.platform, shave, memories.read_ddr);
        const std::vector<ShaveTensor>& tensors = shave.arguments.tensors;
        for (const ShaveTensor& tensor : tensors) TensorView::require_usable(tensor);

        const std::size_t inputs = call.inputs.size();
        for (std::size_t i = 0; i < inputs; ++i)
            load_dense(tensors[i], extents[i], memories.read(tensors[i].at, span_bits(tensors[i]) / 8),
                       call.inputs[i]);
        for (custom::Tensor& output : call.outputs) output.bytes.resize(output.size_bytes());
        known.compute(call);

        ValueCounts counts;
        for (std::size_t i = inputs; i < tensors.size(); ++i) {
            const WritableBytes memory = memories.write(tensors[i].at, span_bits(tensors[i]) / 8);
            counts += store_dense(tensors[i], extents[i], memory, call.outputs[i - inputs]);
        }
        return counts;
    } catch (const BadInput& error) {
        refuse("in the operator {}, {}", known.name, error.what());
    }
}

}  // namespace vpu::kernels
