#pragma once

#include <string_view>
#include <vector>

#include "models/isa/dma_descriptor.h"
#include "models/isa/dma_layout.h"
#include "models/isa/dpu_arithmetic.h"
#include "models/isa/inference_layout.h"
#include "models/isa/shave_descriptor.h"
#include "models/isa/shave_layout.h"

// The inverses of the decoders, for the platforms that have the trait `has_encoders`. Each writes the wide
// form where the real one is too narrow, and refuses what neither can express.
namespace vpu {

using Record = std::vector<std::uint8_t>;

// For the fields that are filled in after a record is encoded.
namespace encoded_dma = dma_4000;
namespace encoded_mapped = mapped_4000;
inline constexpr ShaveLayout encoded_shave = shave_4000;

/// The inverse of `locate`, for an access that reaches to the offset `end`.
Address encode_address(const Location& at, Address end = 0);

/// `pattern` is the word that a fill repeats.
Record encode_dma(const DmaDescriptor& dma, std::uint32_t pattern = 0);

Record encode_invariant(Platform platform, const DpuInvariant& task, const DpuArithmetic& arithmetic);
/// One, or two for a wide variant with many halos.
int encoded_slots(const DpuVariant& variant);
Record encode_variant(const DpuVariant& variant, const DpuInvariant& task, std::uint32_t invariant_offset);

Record encode_range(const ShaveRange& range);
/// The pointer to a profiling record is left to the caller.
Record encode_invocation(const ShaveInvocation& invocation);
/// `sizes` and `strides` are where the tensor's two arrays lie.
Record encode_tensor(const ShaveTensor& tensor, Address sizes, Address strides);

/// In place of machine code, a range may hold this text and then the kernel's name.
constexpr std::string_view named_kernel_prefix = "vpu-sim kernel 1: ";

}  // namespace vpu
