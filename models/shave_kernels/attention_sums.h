#pragma once

#include <cmath>
#include <optional>

#include "models/shave_kernels/array.h"
#include "models/shave_kernels/registry.h"

// Each array here is planar, with the axes {element, row, head, batch}. One with fewer rows, heads or batches
// than the queries has each serve several of theirs in turn.
namespace vpu::kernels {

/// Whether a row's best score is so far from zero that fp16 keeps no fraction of it.
inline bool is_coarse_score(double score) { return !(std::abs(score) < 1024); }

struct Attention {
    Array queries, keys;
    Array values;  ///< transposed: a row runs along the keys
    std::int64_t key_count = 0;
    double scale = 1;
    std::vector<Array> addends;  ///< masks and biases

    /// If set, the first query's own key. A query sees none after its own, nor any beyond the window.
    std::optional<std::int64_t> first_query_key;
    std::int64_t window = largest_exact_whole;
};

/// A softmax's numerators and denominator for each query, both divided by exp(peak).
struct AttentionSums {
    /// Before any key. A sink is a score that takes weight and has no value.
    static AttentionSums start(const Attention& attention, const std::optional<Array>& sinks);

    void add(const Attention& attention, ThreadPool& pool);

    /// Makes `weighted` the result.
    void divide();

    /// Whether a mask hides a whole row, or something as large as a mask was among the other operands.
    [[nodiscard]] bool is_coarse() const;

    Array weighted, peaks, totals;
};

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
