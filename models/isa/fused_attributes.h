#pragma once

#include "models/isa/kernel_attributes.h"

// The attributes of the kernels that language and speech models use, as in kernel_attributes.h.

namespace vpu::kernels {

struct GruAttributes {
    std::int64_t units = 0, is_reverse = 0, steps = 0, resets_after_weights = 0;
    float clip = 0;
    void transfer(AttributeStream& stream) { stream(units, is_reverse, steps, resets_after_weights, clip); }
};

struct GruInputAttributes {
    std::int64_t units = 0, steps = 0;
    float clip = 0;
    void transfer(AttributeStream& stream) { stream(units, steps, clip); }
};

struct DeltaRuleAttributes {
    std::int64_t normalises = 0;  ///< the queries and the keys, to a length of 1
    float query_epsilon = 0, key_epsilon = 0;
    void transfer(AttributeStream& stream) { stream(normalises, query_epsilon, key_epsilon); }
};

struct WeightTableAttributes {
    /// A channel's row in a weight table.
    struct Row {
        std::int32_t weights_offset = 0, sparsity_offset = 0xFF'FFFF;
        float scale = 1, bias = 0;
    };
    std::int64_t first_offset = 0, channel_bytes = 0;  ///< of the weights, in CMX
    void transfer(AttributeStream& stream) { stream(first_offset, channel_bytes); }
};

struct QuantizedProductAttributes {
    float scale = 1;
    std::int64_t zero_point = 0;
    void transfer(AttributeStream& stream) { stream(scale, zero_point); }
};

struct DynamicQuantizeAttributes {
    std::int64_t marker = mask_follows;
    std::int64_t tensors =
        0b111'111;  ///< the input and its extremes; the codes, the scale and the zero point
    void transfer(AttributeStream& stream) { stream.optional(marker, tensors); }
};

/// To bring a kernel's code into the cache early, the compiler calls it on one element, with no attributes.
struct DynamicDequantizeAttributes {
    static void transfer(AttributeStream& stream) { stream.optional_marker(end_of_tensors); }
};

/// softmaxFp32, whose axes are not merged.
struct PlainSoftmaxAttributes {
    std::int64_t axis = 0, padding = 0;
    void transfer(AttributeStream& stream) { stream(axis, padding); }
};

struct GroupCorrectionAttributes {
    static void transfer(AttributeStream& stream) {
        stream.marker(mask_follows);
        stream.marker(0b101'111);  // the first four inputs, and the output
    }
};

struct FakeConvertAttributes {
    enum class Format : std::int32_t { e5m2 = 19, e4m3 = 20 };
    Format format = Format::e4m3;

    void transfer(AttributeStream& stream) {
        stream.marker(end_of_tensors);
        stream(format);
    }
};

}  // namespace vpu::kernels
