#include "models/isa/shave_descriptor.h"

#include <optional>

#include "models/isa/shave_layout.h"
#include "models/support/error.h"

namespace vpu {
namespace {

DataType decode_tensor_type(std::uint32_t code) {
    using enum DataType;
    static constexpr std::array types{unknown, f32, f16, f8, u64,  u32,     u16, u8,  i64, i32, i16,
                                      i8,      i4,  i2,  u1, bf16, unknown, u4,  nf4, f8,  f8,  u2};
    return code < types.size() ? types.at(code) : unknown;
}

std::optional<ShaveTensor> decode_tensor(Platform platform, const TensorReferenceLayout& fields, Bytes record,
                                         const DdrReader& read) {
    if (record.empty()) return std::nullopt;
    const std::size_t rank = fields.rank.word(record);
    const int location = fields.location(record);
    if (fields.is_static.word(record) > 1 || rank > ShaveTensor::max_rank) return std::nullopt;
    const Bytes sizes = read(fields.sizes.wide(record), rank * sizeof(std::int32_t));
    const Bytes strides = read(fields.strides.wide(record), rank * sizeof(std::int64_t));
    if (sizes.empty() || strides.empty() || (location != 1 && location != 2)) return std::nullopt;
    if (!fields.is_static.flag(record)) refuse("dynamic shapes are not modelled");

    ShaveTensor tensor{.at = locate(platform, fields.address.wide(record)),
                       .type = decode_tensor_type(fields.type.word(record)),
                       .rank = static_cast<int>(rank),
                       .order = fields.order.wide(record)};
    std::memcpy(tensor.sizes.data(), sizes.data(), sizes.size());
    std::memcpy(tensor.strides_bits.data(), strides.data(), strides.size());

    double elements = 1;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const std::int32_t size = tensor.sizes.at(axis);
        const std::int64_t stride = tensor.strides_bits.at(axis);
        elements *= std::max(size, 1);
        const double reach = std::max(elements, static_cast<double>(stride) / 8 * std::max(size, 1));
        if (size < 0 || stride < 0 || reach > static_cast<double>(ddr_end)) {
            refuse("one of its tensors is larger than all of memory");
        }
    }
    return tensor;
}

}  // namespace

std::int64_t ShaveTensor::elements() const {
    std::int64_t product = 1;
    for (int axis = 0; axis < rank; ++axis) product *= sizes.at(axis);
    return product;
}

int ShaveTensor::innermost_size() const {
    for (int axis = 0; axis < rank; ++axis) {
        if (sizes.at(axis) > 1) return sizes.at(axis);
    }
    return 1;
}

ShaveRange decode_range(Platform platform, Bytes record) {
    const ShaveLayout& fields = shave_layout(platform);
    const int type = fields.type(record);
    if (type > prefetch_range_type) refuse("its kernel range has the unknown type {}", type);
    return {.is_cache_operation = type >= first_cache_range_type,
            .prefetches_code = type == prefetch_range_type,
            .code = fields.code.wide(record),
            .code_bytes = fields.code_bytes.word(record)};
}

ShaveInvocation decode_invocation(Platform platform, Bytes record) {
    const ShaveLayout& fields = shave_layout(platform);
    return {.range = fields.range.wide(record),
            .arguments = fields.arguments.wide(record),
            .profiled = fields.profiling_record.flag(record),
            .barriers = fields.barriers.read(record),
            .next_offset = fields.next.word(record) % cmx_window_bytes,
            .gate = {fields.start_after.word(record), fields.clean_after.word(record)},
            .tile = fields.tile(record),
            .range_index = fields.range_index.word(record)};
}

ShaveArguments decode_arguments(Platform platform, Address arguments, const DdrReader& read) {
    constexpr std::size_t max_tensors = 64;
    const Bytes start = read(arguments, narrow_tensor_reference.bytes);
    const bool narrow = !start.empty() && narrow_tensor_reference.is_static(start) == 1;
    const TensorReferenceLayout& fields = narrow ? narrow_tensor_reference : tensor_reference;

    ShaveArguments result{.attributes = arguments};
    while (result.tensors.size() < max_tensors) {
        const auto tensor = decode_tensor(platform, fields, read(result.attributes, fields.bytes), read);
        if (!tensor) break;
        result.tensors.push_back(*tensor);
        result.attributes += fields.bytes;
    }
    // Intel's compiler puts the first tensor's sizes right after the attributes.
    const Address sizes = result.tensors.empty() ? 0 : fields.sizes.wide(read(arguments, fields.bytes));
    if (sizes > result.attributes)
        result.attribute_bytes = read(result.attributes, sizes - result.attributes).size();
    return result;
}

}  // namespace vpu
