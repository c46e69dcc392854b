#pragma once

#include "models/isa/platform.h"
#include "models/support/units.h"

namespace vpu {

/// Every bit of a descriptor is read by a decoder, is known to leave the values alone, or is refused here,
/// by name, when it is set.
void require_modelled_invariant(Platform platform, Bytes record);
void require_modelled_variant(Platform platform, Bytes record);
void require_modelled_dma(Platform platform, Bytes record);

}  // namespace vpu
