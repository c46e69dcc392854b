#pragma once

#include "models/isa/field.h"

// A transfer that decompresses keeps these where a fill keeps its pattern.
namespace vpu::dma_4000 {

constexpr Field codec_type{32, 0, 2};  ///< 0 for bytes, 1 for 16-bit floats
constexpr Field codec_sparse{32, 3, 1};
constexpr Field codec_on{32, 4, 1};

}  // namespace vpu::dma_4000
