#include "models/isa/encoders.h"
#include "models/isa/record_writer.h"
#include "models/isa/shave_layout.h"

namespace vpu {
namespace {

int encode_tensor_type(DataType type) {
    using enum DataType;
    switch (type) {
        case f32: return 1;
        case f16: return 2;
        case u32: return 5;
        case u8: return 7;
        case i64: return 8;
        case i32: return 9;
        case i16: return 10;
        case i8: return 11;
        case i4: return 12;
        case bf16: return 15;
        case u4: return 17;
        default: refuse("a kernel's tensor cannot have the type {}", name(type));
    }
}

}  // namespace

Record encode_range(const ShaveRange& range) {
    RecordWriter record(shave_range_bytes(Platform::npu4000), "a kernel range");
    if (range.is_cache_operation)
        record.set(shave_4000.type, range.prefetches_code ? prefetch_range_type : first_cache_range_type);
    record.set(shave_4000.code, range.code);
    record.set(shave_4000.code_bytes, range.code_bytes);
    return record.take();
}

Record encode_invocation(const ShaveInvocation& invocation) {
    RecordWriter record(shave_invocation_bytes(Platform::npu4000), "a kernel invocation");
    record.set(shave_4000.range, invocation.range);
    record.set(shave_4000.arguments, invocation.arguments);
    record.set_barriers(shave_4000.barriers, invocation.barriers);
    record.set(shave_4000.tile, invocation.tile);
    record.set(shave_4000.next, invocation.next_offset);
    return record.take();
}

Record encode_tensor(const ShaveTensor& tensor, Address sizes, Address strides) {
    constexpr int in_ddr = 1, in_cmx = 2;
    const TensorReferenceLayout& fields = tensor_reference;
    RecordWriter record(fields.bytes, "a kernel's tensor");
    record.set(fields.address, encode_address(tensor.at));
    record.set(fields.is_static, true);
    record.set(fields.rank, tensor.rank);
    record.set(fields.sizes, sizes);
    record.set(fields.strides, strides);
    record.set(fields.type, encode_tensor_type(tensor.type));
    record.set(fields.order, tensor.order);
    record.set(fields.location, tensor.at.memory == Memory::cmx ? in_cmx : in_ddr);
    return record.take();
}

}  // namespace vpu
