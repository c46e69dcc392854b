#include "models/isa/shave_descriptor.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "models/isa/shave_layout.h"
#include "models/support/error.h"

namespace vpu {
namespace {

/// A tensor reference, before its sizes are known.
struct ShaveReference {
    ShaveTensor tensor;
    Address sizes = 0, strides = 0;
};

/// An address in CMX that names no tile means the kernel's own, where the data is.
Location locate_sizes(Platform platform, Address address, const Location& data) {
    Location at = locate(platform, address);
    if (at.memory == Memory::none && data.memory == Memory::cmx)
        at = locate(platform, address | cmx_address(platform, data.first_tile(), 0));
    if (at.memory != Memory::cmx && at.memory != Memory::ddr)
        refuse("the sizes of one of its tensors, at {:#x}, are outside memory", address);
    return at;
}

std::optional<ShaveReference> decode_reference(Platform platform, const TensorReferenceLayout& fields,
                                               Bytes record, const DdrReader& read) {
    if (record.empty()) return std::nullopt;
    const std::size_t rank = fields.rank.word(record);
    const int location = fields.location(record);
    if (fields.is_static.word(record) > 1 || rank > ShaveTensor::max_rank) return std::nullopt;
    ShaveReference reference{{.at = locate(platform, fields.address.wide(record)),
                              .type = decode_tensor_type(fields.type.word(record)),
                              .rank = static_cast<int>(rank),
                              .order = fields.order.wide(record)},
                             fields.sizes.wide(record),
                             fields.strides.wide(record)};
    const Bytes strides = read(reference.strides, rank * sizeof(std::int64_t));
    if (strides.empty() || (location != 1 && location != 2)) return std::nullopt;
    std::memcpy(reference.tensor.strides_bits.data(), strides.data(), strides.size());
    if (!fields.is_static.flag(record)) {
        reference.tensor.sizes_at = locate_sizes(platform, reference.sizes, reference.tensor.at);
    } else if (read(reference.sizes, rank * sizeof(std::int32_t)).empty()) {
        return std::nullopt;
    }
    return reference;
}

/// Nothing points to a dynamic tensor's bounds. Intel's compiler writes the sizes of all inputs, then their
/// strides, then the same for the outputs, and leaves the bounds in their place among the sizes.
void find_bounds(std::span<ShaveReference> references) {
    const auto is_last_of_kind = [](const ShaveReference& one, const ShaveReference& next) {
        return next.strides != one.strides + one.tensor.rank * sizeof(std::int64_t);
    };
    for (auto first = references.begin(); first != references.end();) {
        const auto last =
            std::min(std::adjacent_find(first, references.end(), is_last_of_kind), references.end() - 1);
        Address place = first->strides;
        for (auto each = last + 1; each != first;) {
            place -= (--each)->tensor.rank * sizeof(std::int32_t);
            if (each->tensor.is_dynamic()) each->sizes = place;
        }
        first = last + 1;
    }
}

ShaveTensor read_sizes(const ShaveReference& reference, const DdrReader& read) {
    ShaveTensor tensor = reference.tensor;
    const Bytes sizes = read(reference.sizes, tensor.rank * sizeof(std::int32_t));
    if (sizes.empty()) refuse("the bounds of one of its tensors are outside memory");
    std::memcpy(tensor.sizes.data(), sizes.data(), sizes.size());

    double elements = 1;
    for (int axis = 0; axis < tensor.rank; ++axis) {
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

DataType decode_tensor_type(std::uint32_t code) {
    using enum DataType;
    static constexpr std::array types{f64, f32, f16, unknown, u64,  u32,     u16, u8,  i64,    i32,    i16,
                                      i8,  i4,  i2,  u1,      bf16, unknown, u4,  nf4, f8e5m2, f8e4m3, u2};
    return code < types.size() ? types.at(code) : unknown;
}

ShaveTensor ShaveTensor::size_list() const {
    return {.at = sizes_at, .type = DataType::i32, .rank = 1, .sizes{rank}, .strides_bits{32}, .order = 1};
}

ShaveTensor ShaveTensor::with_sizes(std::span<const std::int64_t> real_sizes) const {
    ShaveTensor packed = *this;
    std::int64_t count = 1;
    for (int axis = 0; axis < rank; ++axis) {
        const std::int64_t size = real_sizes[axis];
        if (size < 0 || size > std::min<std::int64_t>(elements() / count, INT32_MAX)) {
            refuse("a tensor of {} exceeds its bounds of {}",
                   fmt::join(real_sizes.rend() - rank, real_sizes.rend(), "x"),
                   fmt::join(sizes.rend() - rank, sizes.rend(), "x"));
        }
        packed.sizes.at(axis) = static_cast<std::int32_t>(size);
        packed.strides_bits.at(axis) = count * bits(type);
        count *= std::max<std::int64_t>(size, 1);
    }
    return packed;
}

bool ShaveArguments::is_dynamic() const { return std::ranges::any_of(tensors, &ShaveTensor::is_dynamic); }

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
            .next_offset = static_cast<std::uint32_t>(descriptor_offset(fields.next.word(record))),
            .gate = {fields.start_after.word(record), fields.clean_after.word(record)},
            .tile = fields.tile(record),
            .range_index = fields.range_index.word(record)};
}

ShaveArguments decode_arguments(Platform platform, Address arguments, const DdrReader& read) {
    constexpr std::size_t max_tensors = 64;
    const Bytes start = read(arguments, narrow_tensor_reference.bytes);
    // Where the narrow form has a pointer, the wide one has the rank.
    const bool narrow = !start.empty() && tensor_reference.rank.word(start) > ShaveTensor::max_rank;
    const TensorReferenceLayout& fields = narrow ? narrow_tensor_reference : tensor_reference;

    ShaveArguments result{.attributes = arguments};
    std::vector<ShaveReference> references;
    while (references.size() < max_tensors) {
        const auto reference =
            decode_reference(platform, fields, read(result.attributes, fields.bytes), read);
        if (!reference) break;
        references.push_back(*reference);
        result.attributes += fields.bytes;
    }
    find_bounds(references);
    for (const ShaveReference& reference : references) result.tensors.push_back(read_sizes(reference, read));
    // Intel's compiler puts the first tensor's sizes right after the attributes.
    const Address sizes = references.empty() ? 0 : references.front().sizes;
    if (sizes > result.attributes)
        result.attribute_bytes = read(result.attributes, sizes - result.attributes).size();
    return result;
}

}  // namespace vpu
