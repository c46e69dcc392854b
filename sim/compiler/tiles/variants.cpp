#include "sim/compiler/tiles/tasks.h"

#include <algorithm>

#include "sim/compiler/tiles/regions.h"

namespace vpu::compiler {
namespace {

bool is_one_run_of_pixels(const Box& box, int buffer_width) {
    return box.size.y == 1 || box.size.x == buffer_width;
}

int first_pixel_of(const Box& box, int buffer_width) { return box.start.y * buffer_width + box.start.x; }

bool takes_all_in_one_run(const Halo& halo, const Box& output) {
    return halo.begin_x == output.start.x && halo.end_x + 1 == end_of(output, &Xyz::x) &&
           halo.begin_y == output.start.y && halo.end_y + 1 == end_of(output, &Xyz::y) &&
           is_one_run_of_pixels(output, halo.target_width);
}

}  // namespace

DpuTask in_channel_variants(DpuTask task, int widest) {
    const DpuVariant whole = task.variants.front();
    task.variants.clear();
    for (int done = 0; done < whole.output.size.z;) {
        const int channels = std::min<int>(widest, std::bit_floor<unsigned>(whole.output.size.z - done));
        DpuVariant& variant = task.variants.emplace_back(whole);
        variant.input.start.z += done;
        variant.output.start.z += done;
        variant.input.size.z = variant.output.size.z = channels;
        if (has_weights(task.invariant.operation)) variant.weight_offset += done * WeightRow::bytes;
        done += channels;
    }
    return task;
}

std::optional<DpuTask> refolded(DpuTask task, int width) {
    DpuInvariant& invariant = task.invariant;
    DpuVariant whole = task.variants.front();
    const int pixels = whole.output.size.x * whole.output.size.y, rows = divide_up(pixels, width);
    const auto allows = [&](const Halo& halo) { return takes_all_in_one_run(halo, whole.output); };
    if (invariant.window != Window{} || whole.padding != Padding{} ||
        invariant.permutation != Permutation::zxy || invariant.input_sparse || invariant.output_sparse ||
        invariant.stored_channels < channel_group || pixels <= width || rows > longest_dpu_axis ||
        !is_one_run_of_pixels(whole.input, invariant.input_size.x) ||
        !is_one_run_of_pixels(whole.output, invariant.output_size.x) ||
        !std::ranges::all_of(whole.halos, allows))
        return std::nullopt;

    const int input_pixel_bytes = invariant.stored_channels * bits(invariant.input_type) / 8;
    const int output_pixel_bytes = invariant.output_size.z * bits(invariant.output_type) / 8;
    const int input_shift = first_pixel_of(whole.input, invariant.input_size.x) * input_pixel_bytes;
    const int output_shift = first_pixel_of(whole.output, invariant.output_size.x) * output_pixel_bytes;
    invariant.input_offset += input_shift;
    invariant.output_offset += output_shift;
    if (is_elementwise(invariant.operation)) {
        invariant.second_operand_offset = whole.weight_offset += input_shift;
    } else {
        invariant.operand_base = invariant.input_offset;
    }
    for (Halo& halo : whole.halos) {
        halo = {.tiles = halo.tiles,
                .end_x = static_cast<std::uint16_t>(width - 1),
                .end_y = static_cast<std::uint16_t>(rows - 1),
                .target_width = static_cast<std::uint16_t>(width),
                .data_shift = halo.data_shift +
                              first_pixel_of(whole.output, halo.target_width) * output_pixel_bytes -
                              output_shift};
    }
    invariant.input_size.x = invariant.output_size.x = width;
    invariant.input_size.y = invariant.output_size.y = rows;

    task.variants.clear();
    const auto add = [&](int first_row, int columns, int height) {
        DpuVariant& variant = task.variants.emplace_back(whole);
        for (Box* box : {&variant.input, &variant.output})
            *box = {{0, first_row, box->start.z}, {columns, height, box->size.z}};
    };
    add(0, width, pixels / width);
    if (pixels % width != 0) add(pixels / width, pixels % width, 1);
    return task;
}

}  // namespace vpu::compiler
