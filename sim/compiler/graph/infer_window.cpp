#include <algorithm>

#include "sim/compiler/graph/steps.h"

namespace vpu::compiler {
namespace {

constexpr std::int64_t max_window_number = 1 << 20;

/// Sets the attribute to its default if the node lacks it.
Integers& per_axis(const Site& site, const std::string& key, std::size_t count, std::int64_t least) {
    auto* numbers =
        std::get_if<Integers>(&site.node.attributes.try_emplace(key, Integers(count, least)).first->second);
    const auto fits = [&](std::int64_t number) { return number >= least && number <= max_window_number; };
    if (numbers == nullptr || numbers->size() != count || !std::ranges::all_of(*numbers, fits))
        refuse("its {} must be {} numbers from {} to {}", key, count, least, max_window_number);
    return *numbers;
}

std::int64_t convolution_channels(const Site& site) {
    const Shape &input = site.shape(), &weights = site.shape(1);
    const bool transposed = site.node.op == "ConvTranspose";
    const std::int64_t groups = site.node.number("group", 1);
    if (weights.size() != input.size() || groups < 1 || groups > input[1] || weights[0] % groups != 0 ||
        input[1] != (transposed ? weights[0] : weights[1] * groups))
        refuse("weights of {} in {} groups do not fit an input of {}", shape_text(weights), groups,
               shape_text(input));
    const std::int64_t channels = transposed ? weights[1] * groups : weights[0];
    if (site.node.has(2) && site.shape(2) != Shape{channels}) refuse("it needs {} biases", channels);
    site.node.attributes["kernel_shape"] = Integers(weights.begin() + 2, weights.end());
    return channels;
}

/// One spatial axis of a window.
struct WindowAxis {
    std::int64_t size, reach, stride;
    std::int64_t &before, &after;

    void share_padding(std::int64_t total, bool more_after) const {
        before = more_after ? total / 2 : total - total / 2;
        after = total - before;
    }

    [[nodiscard]] std::int64_t positions() const { return (size + before + after - reach) / stride + 1; }

    /// What `ceil_mode` adds: room for a last window, if that begins within the input.
    [[nodiscard]] std::int64_t overhang() const {
        const std::int64_t rest = (size + before + after - reach) % stride;
        return rest == 0 || positions() * stride >= size + before ? 0 : stride - rest;
    }
};

}  // namespace

Shape infer_window(const Site& site) {
    Node& node = site.node;
    Shape shape = site.shape();
    if (shape.size() < 3) refuse("its input of {} has no spatial axis", shape_text(shape));
    if (node.op.starts_with("Conv")) shape[1] = convolution_channels(site);

    const std::size_t axes = shape.size() - 2;
    const Integers &kernel = per_axis(site, "kernel_shape", axes, 1),
                   &strides = per_axis(site, "strides", axes, 1),
                   &dilations = per_axis(site, "dilations", axes, 1);
    Integers& pads = per_axis(site, "pads", 2 * axes, 0);
    const auto auto_pad = node.attribute<std::string>("auto_pad", "NOTSET");
    const bool same = auto_pad.starts_with("SAME"), upper = auto_pad == "SAME_UPPER";
    const bool padded = same || std::ranges::any_of(pads, [](std::int64_t pad) { return pad > 0; });

    for (std::size_t index = 0; index < axes; ++index) {
        std::int64_t& size = shape[index + 2];
        const WindowAxis axis{size, (kernel[index] - 1) * dilations[index] + 1, strides[index], pads[index],
                              pads[index + axes]};
        if (node.op == "ConvTranspose") {
            const std::int64_t full =
                (size - 1) * axis.stride + axis.reach + per_axis(site, "output_padding", axes, 0)[index];
            const bool sized = node.attributes.contains("output_shape");
            const std::int64_t wanted =
                sized ? per_axis(site, "output_shape", axes, 1)[index] : std::min(full, size * axis.stride);
            if (wanted > full) throw Unsupported("its output_shape is larger than its result");
            if (sized || same) axis.share_padding(full - wanted, upper);
            size = full - axis.before - axis.after;
            continue;
        }
        if (same)
            axis.share_padding(std::max<std::int64_t>(0, axis.reach - 1 - (size - 1) % axis.stride), upper);
        if (size + axis.before + axis.after < axis.reach)
            refuse("its window is larger than its padded input");
        if (site.node.number("ceil_mode", 0) != 0 && axis.overhang() > 0) {
            // An average never counts the overhang, so it cannot be told from padding that counts.
            if (padded && site.node.number("count_include_pad", 0) != 0)
                throw Unsupported("it has both ceil_mode and padding that counts");
            node.attributes.erase("count_include_pad");
            axis.after += axis.overhang();
        }
        size = axis.positions();
    }
    for (const char* key : {"auto_pad", "ceil_mode", "output_shape"}) node.attributes.erase(key);
    return shape;
}

}  // namespace vpu::compiler
