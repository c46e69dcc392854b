#pragma once

#include <array>
#include <string_view>

#include "models/isa/platform.h"
#include "models/support/units.h"

// Each harness gives arbitrary bytes to a reader. It may return or refuse; anything else is a fault.
namespace vpu::fuzz {

/// A file of any kind, down to the relocated image.
void container(Bytes input);

/// An ELF image, then every task that it links to, and the time of each.
void elf(Bytes input);

/// An index into `platforms`, an `EngineKind`, and then a DMA descriptor; or an invariant and a variant; or a
/// range and an invocation. What follows is found at every DDR address that is a multiple of `page_bytes`.
void descriptor(Bytes input);

/// A config file, and the times of a few tasks on the chip that it describes.
void config(Bytes input);

/// A table for `vpu-sim cost`.
void csv(Bytes input);

/// An ONNX model, down to the reference compiler's graph with its shapes and folded constants.
void onnx(Bytes input);

constexpr std::array platforms{Platform::npu3720, Platform::npu4000, Platform::npu5010, Platform::npu5020};
constexpr std::size_t page_bytes = 4096;

}  // namespace vpu::fuzz
