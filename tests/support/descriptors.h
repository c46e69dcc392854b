#pragma once

#include <vector>

#include "models/isa/address_map.h"
#include "models/isa/dma_descriptor.h"
#include "models/isa/dma_layout.h"
#include "models/isa/dpu_descriptor.h"
#include "models/isa/dpu_layout.h"

// Descriptors for tests, written field by field.

namespace vpu::test {

using Record = std::vector<std::uint8_t>;
using FieldValues = std::initializer_list<std::pair<Field, std::uint64_t>>;

inline Record with(Record record, FieldValues values) {
    for (const auto& [field, value] : values) field.write(record, value);
    return record;
}

inline Record joined(const std::vector<Record>& records) {
    Record all;
    for (const Record& record : records) all.insert(all.end(), record.begin(), record.end());
    return all;
}

/// A contiguous copy, for 4000 and later.
inline Record dma_record(Address from, Address to, std::uint32_t bytes, FieldValues more = {}) {
    using namespace dma_4000;
    return with(with(Record(dma_descriptor_bytes(Platform::npu4000)), {{source.address, from},
                                                                       {source.width, bytes},
                                                                       {destination.address, to},
                                                                       {destination.width, bytes},
                                                                       {barriers_on, 1}}),
                more);
}

/// A dense 8-bit pointwise convolution of 64 channels on 16x16 pixels.
inline Record invariant_record(Platform platform, FieldValues more = {}) {
    const InvariantLayout& fields = invariant_layout(platform);
    return with(with(Record(dpu_invariant_bytes(platform)), {{fields.tensor_size.x, 16},
                                                             {fields.tensor_size.y, 16},
                                                             {fields.tensor_size.z, 64},
                                                             {fields.te_dim.x, 15},
                                                             {fields.te_dim.y, 15},
                                                             {fields.te_dim.z, 63},
                                                             {fields.act_dense, 1},
                                                             {fields.wt_dense, 1},
                                                             {fields.amode, 1},
                                                             {fields.wmode, 1},
                                                             {fields.dtype, 3}}),
                more);
}

constexpr std::uint32_t invariant_slot = 0x1000;

/// All of that convolution, whose invariant lies at `invariant_slot` of tile 0.
inline Record variant_record(Platform platform, FieldValues more = {}) {
    const VariantLayout& fields = variant_layout(platform);
    const Address invariant = platform == Platform::npu3720 ? cmx_address(platform, 0, invariant_slot)
                                                            : invariant_slot >> registers::pointer_shift;
    return with(with(Record(dpu_variant_bytes(platform)), {{fields.invariant, invariant},
                                                           {fields.workload_size.x, 16},
                                                           {fields.workload_size.y, 16},
                                                           {fields.workload_size.z, 64},
                                                           {fields.te_end.x, 15},
                                                           {fields.te_end.y, 15},
                                                           {fields.te_end.z, 63},
                                                           {fields.nthw_ntk, 3},
                                                           {fields.dense_se, 1}}),
                more);
}

}  // namespace vpu::test
