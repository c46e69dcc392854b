#pragma once

#include <optional>

#include "models/shave_kernels/array.h"

namespace vpu::kernels {

/// Keys or values, as {element, token, head, batch}.
struct KeyValueCache {
    Array stored;   ///< at the cache's size
    Array visible;  ///< the tokens that were in the cache and the new ones, as real numbers
};

/// `past` tokens came before the `fresh` ones. With `scales`, the cache holds signed bytes. With a `window`,
/// a full cache drops all that the window no longer reaches; without one it is refused.
KeyValueCache append_to_cache(const Array& cache, const Array& fresh, const std::optional<Array>& scales,
                              std::int64_t past, std::int64_t window);

}  // namespace vpu::kernels
