#include <numeric>

#include "models/isa/detection_attributes.h"
#include "models/shave_kernels/arithmetic.h"
#include "models/shave_kernels/boxes.h"
#include "models/shave_kernels/planar.h"

// Each region of an image is cut into bins, and the output is indexed by {bin's x, bin's y, channel, region}.
namespace vpu::kernels {
namespace {

Array blank_bins(const Call& call, std::int64_t width, std::int64_t height) {
    Array bins = blank_output(call);
    if (bins.shape[0] != width || bins.shape[1] != height)
        refuse("{} x {} bins do not fit its output", width, height);
    return bins;
}

void fill_region(Array& bins, std::int64_t region, Callback<double(const Index&)> pooled) {
    const Shape shape{bins.shape[0], bins.shape[1], bins.shape[2], 1, 1, 1, 1, 1};
    Index bin{};
    do bins.at({bin[0], bin[1], bin[2], region}) = pooled(bin);
    while (advance(bin, shape));
}

/// Where the bins of a region are sampled along one axis.
struct BinSamples {
    BinSamples(double start, double length, std::int64_t bins, std::int64_t samples, double pixels)
        : count(samples != 0 ? samples : whole_part(std::ceil(length / bins))), inside(bins) {
        if (samples < 0 || samples > 64 || count > 1 << 16)
            refuse("{} samples across a bin are not modelled", count);
        for (std::int64_t bin = 0; bin < bins; ++bin) {
            for (std::int64_t i = 0; i < count; ++i) {
                const double place = start + (bin + (i + 0.5) / count) * length / bins;
                if (place >= -1 && place <= pixels) inside[bin].push_back(std::clamp(place, 0.0, pixels - 1));
            }
        }
    }

    std::int64_t count;
    std::vector<std::vector<double>> inside;  ///< for each bin; the other samples are zeros
};

struct AlignedRegion {
    Box box{};  ///< in pixels of the image
    std::int64_t batch = 0, samples = 0;
    bool covers_a_pixel = true;  ///< else it may be as small as it is given
    bool takes_maximum = false;
};

void align_region(Array& bins, std::int64_t number, const Array& image, const AlignedRegion& region) {
    const auto along = [&](int axis) {
        const double length = region.box[axis + 2] - region.box[axis];
        return BinSamples(region.box[axis], region.covers_a_pixel ? std::max(length, 1.0) : length,
                          bins.shape[axis], region.samples, image.shape[axis]);
    };
    const BinSamples columns = along(0);
    const BinSamples rows = along(1);
    fill_region(bins, number, [&](const Index& bin) {
        double result = 0;
        for (const double y : rows.inside[bin[1]]) {
            for (const double x : columns.inside[bin[0]]) {
                const double sample = bilinear_sample(image, x, y, bin[2], region.batch);
                result = region.takes_maximum ? std::max(result, sample)
                                              : result + sample / (rows.count * columns.count);
            }
        }
        return result;
    });
}

/// As in the output of `proposal`. The regions from there on give zeros.
constexpr double batch_after_last_region = -1;

void run_roi_align(Call& call) {
    using enum RoiAlignAttributes::Alignment;
    using enum RoiAlignAttributes::Mode;
    const auto align = call.attributes<RoiAlignAttributes>();
    if (align.mode < average || align.mode > maximum || align.alignment < asymmetric ||
        align.alignment > half_pixel)
        refuse("its mode or its alignment is not modelled");
    const Array image = planar_copy(call.input());
    const Array boxes = planar_copy(call.inputs[1]);
    const Array batches = planar_copy(call.inputs[2]);
    Array bins = blank_bins(call, align.width, align.height);
    for (std::int64_t i = 0; i < bins.shape[3] && batches.at({i}) != batch_after_last_region; ++i) {
        Box box = box_at(boxes, {0, i});
        for (double& side : box)
            side = (side + (align.alignment == half_pixel ? 0.5 : 0)) * align.scale -
                   (align.alignment == asymmetric ? 0 : 0.5);
        align_region(bins, i, image,
                     {box, whole_part(batches.at({i})), align.samples, align.alignment == asymmetric,
                      align.mode == maximum});
    }
    write_planar(call, bins);
}

/// The inputs are the boxes, the pyramid's levels and four scratch tensors. The second output repeats the
/// boxes.
void run_pyramid_align(Call& call) {
    const auto pyramid = call.attributes<PyramidAttributes>();
    const Array boxes = planar_copy(call.input());
    std::vector<Array> levels;
    for (std::size_t i = 1; i + 4 < call.inputs.size(); ++i) levels.push_back(planar_copy(call.inputs[i]));
    Array bins = blank_bins(call, pyramid.side, pyramid.side);
    for (std::int64_t i = 0; i < bins.shape[3]; ++i) {
        Box box = box_at(boxes, {0, i});
        const double area = box_area(box, 0);
        if (!(area > 0)) continue;
        // A box as large as an ImageNet image goes to the third level.
        const auto level = std::clamp<std::int64_t>(whole_part(2 + std::log2(std::sqrt(area) / 224 + 1e-6)),
                                                    0, std::ssize(levels) - 1);
        if (pyramid.strides[level] < 1) refuse("level {} has a stride of {}", level, pyramid.strides[level]);
        for (double& side : box) side = side / pyramid.strides[level] - (pyramid.is_aligned != 0 ? 0.5 : 0);
        align_region(bins, i, levels[level], {.box = box, .samples = pyramid.samples});
    }
    write_planar(call, bins);
    write_planar(call, boxes, 1);
}

/// For the kernels whose second input has a batch and a box in each row.
void pool_regions(Call& call, Array bins,
                  Callback<double(const Box&, const Index& bin, std::int64_t batch)> pooled) {
    const Array rows = planar_copy(call.inputs[1]);
    for (std::int64_t i = 0; i < bins.shape[3] && rows.at({0, i}) != batch_after_last_region; ++i) {
        const Box box = box_at(rows, {1, i});
        fill_region(bins, i, [&](const Index& bin) { return pooled(box, bin, whole_part(rows.at({0, i}))); });
    }
    write_planar(call, bins);
}

std::vector<double> pixels_touched(const Array& image, Box area, std::int64_t channel, std::int64_t batch) {
    area = clipped(area, image.shape[0], image.shape[1]);
    std::vector<double> pixels;
    for (std::int64_t y = std::max<std::int64_t>(whole_part(area[1]), 0); y < area[3]; ++y) {
        for (std::int64_t x = std::max<std::int64_t>(whole_part(area[0]), 0); x < area[2]; ++x)
            pixels.push_back(image.at({x, y, channel, batch}));
    }
    return pixels;
}

void run_roi_pooling(Call& call) {
    const auto pooling = call.attributes<RoiPoolingAttributes>();
    const Array image = planar_copy(call.input());
    const Array bins = blank_bins(call, pooling.width, pooling.height);

    const auto largest = [&](const Box& box, const Index& bin, std::int64_t batch) {
        Box area{};
        for (int side = 0; side < 4; ++side) {
            const int axis = side % 2;
            const double start = std::round(box[axis] * pooling.scale);
            const double length = std::max(std::round(box[axis + 2] * pooling.scale) - start + 1, 1.0);
            area[side] = start + (bin[axis] + (side < 2 ? 0 : 1)) * length / bins.shape[axis];
        }
        const std::vector<double> pixels = pixels_touched(image, area, bin[2], batch);
        return pixels.empty() ? 0 : std::ranges::max(pixels);
    };
    // Here a box is in fractions of the image, and the outer bins lie on its edges.
    const auto interpolated = [&](const Box& box, const Index& bin, std::int64_t batch) {
        std::array<double, 2> place{};
        for (int axis = 0; axis < 2; ++axis) {
            const double part = bins.shape[axis] == 1 ? 0.5 : bin[axis] / (bins.shape[axis] - 1.0);
            place[axis] = std::lerp(box[axis], box[axis + 2], part) * (image.shape[axis] - 1);
            if (place[axis] < 0 || place[axis] > image.shape[axis] - 1) return 0.0;
        }
        return bilinear_sample(image, place[0], place[1], bin[2], batch);
    };
    switch (pooling.mode) {
        case RoiPoolingAttributes::Mode::maximum: return pool_regions(call, bins, largest);
        case RoiPoolingAttributes::Mode::bilinear: return pool_regions(call, bins, interpolated);
    }
    refuse("mode {} is not modelled", static_cast<std::int64_t>(pooling.mode));
}

/// Each bin averages a channel of its own.
void run_position_sensitive_pooling(Call& call) {
    const auto pooling = call.attributes<PositionSensitivePoolingAttributes>();
    const Array image = planar_copy(call.input());
    const std::int64_t n = pooling.side;
    pool_regions(call, blank_bins(call, n, n), [&](const Box& box, const Index& bin, std::int64_t batch) {
        Box area{};
        for (int side = 0; side < 4; ++side) {
            // In fp32, whose rounding decides on a CPU whether a bin touches the next pixel.
            const int axis = side % 2;
            const float start = std::round(box[axis]) * pooling.scale;
            const float end = (std::round(box[axis + 2]) + 1) * pooling.scale;
            area[side] = start + (bin[axis] + (side < 2 ? 0 : 1)) * (std::max(end - start, 0.1F) / n);
        }
        const std::vector<double> pixels =
            pixels_touched(image, area, (bin[2] * n + bin[1]) * n + bin[0], batch);
        return pixels.empty() ? 0 : std::reduce(pixels.begin(), pixels.end()) / pixels.size();
    });
}

}  // namespace

const Family families::regions{
    {"experimental_detectron_roi_feature_extractor", run_pyramid_align, 6, 7},
    {"ps_roipooling", run_position_sensitive_pooling, 2},
    {"roi_align", run_roi_align, 3},
    {"roi_pooling", run_roi_pooling, 2},
};

}  // namespace vpu::kernels
