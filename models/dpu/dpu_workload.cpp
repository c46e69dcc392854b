#include "models/dpu/dpu_workload.h"

#include <algorithm>
#include <utility>

#include "models/isa/geometry.h"

namespace vpu {
namespace {

double share_inside(const Box& box, XyzAxis axis, int first, int last) {
    const int inside = clipped(box, axis, first, last + 1).size.*axis;
    return inside > 0 ? static_cast<double>(inside) / box.size.*axis : 0;
}

/// Measured times do not grow with the number of tiles written, so an output counts once at most.
double remote_output_share(const DpuInvariant& invariant, const DpuVariant& variant) {
    if (invariant.casts > 0) return 1;
    const auto& [inner, middle, outer] = axes_in_memory(invariant.permutation);
    double share = 0;
    for (const Halo& halo : variant.halos) {
        share += share_inside(variant.output, middle, halo.begin_x, halo.end_x) *
                 share_inside(variant.output, outer, halo.begin_y, halo.end_y);
    }
    return std::min(share, 1.0);
}

/// A variant runs on the tile that holds most of its input. The other rows lie at its edge, where the
/// outermost is under one window, the next under two, and so on.
double remote_input_share(const DpuInvariant& invariant, const DpuVariant& variant) {
    const Window& window = invariant.window;
    const double row_reads = static_cast<double>(variant.output.size.y) * window.kernel_y;
    if (invariant.first_tile_pixels == 0 || invariant.input_size.x <= 0 || row_reads <= 0) return 0;

    const int first_tile_rows = invariant.first_tile_pixels / invariant.input_size.x;
    const double in_first_tile = share_inside(variant.input, &Xyz::y, 0, first_tile_rows - 1);
    const double rows = std::min(in_first_tile, 1 - in_first_tile) * variant.input.size.y;
    const double reads_per_row = std::min<double>((rows + 1) / 2, window.kernel_y) / window.stride_y;
    return std::clamp(rows * std::max(reads_per_row, 1.0) / row_reads, 0.0, 1.0);
}

}  // namespace

DpuWorkload workload_of(const DpuInvariant& invariant, const DpuVariant& variant, double weight_density,
                        double input_density) {
    return {.operation = invariant.operation,
            .input = variant.input.size,
            .output = variant.output.size,
            .window = invariant.window,
            .window_reuse_disabled = invariant.window_reuse_disabled,
            .padding = variant.padding,
            .mode = variant.mode,
            .input_type = invariant.input_type,
            .output_type = invariant.output_type,
            .weight_bits = invariant.weight_bits,
            .permutation = invariant.permutation,
            .weight_density = weight_density,
            .input_density = input_density,
            .stored_channels = invariant.stored_channels,
            .weighted_channels = invariant.weighted_channels,
            .input_swizzled = variant.input_swizzle != 0,
            .weights_swizzled = variant.weight_swizzle != 0,
            .input_split = invariant.first_tile_pixels != 0,
            .remote_input_share = remote_input_share(invariant, variant),
            .remote_output_share = remote_output_share(invariant, variant)};
}

}  // namespace vpu
