#pragma once

#include <array>

#include "models/isa/kernel_attributes.h"

// The attributes of the kernels that find boxes, or pool what lies in them.

namespace vpu::kernels {

struct NmsAttributes {
    enum class Encoding : std::int64_t { corners, centre_and_size };
    bool has_thresholds = false;  ///< newer releases pass them as tensors
    std::int64_t kept_per_class = 0;
    float overlap_threshold = 0, score_threshold = 0, soft_sigma = 0;
    Encoding encoding = Encoding::corners;
    std::int64_t sorts_across_classes = 0;

    void transfer(AttributeStream& stream) {
        stream(kept_per_class);
        // OpenVINO 2026.3 has the tensors, and still a place for the thresholds here.
        constexpr std::size_t bytes_with_thresholds = 28;
        if (has_thresholds || stream.bytes_left() == bytes_with_thresholds)
            stream(overlap_threshold, score_threshold);
        stream(soft_sigma, encoding, sorts_across_classes);
    }
};

struct ProposalAttributes {
    std::int64_t base_size = 1, candidates = 0, kept = 0;
    float overlap_threshold = 0;
    std::int64_t stride = 1, least_size = 0;
    std::array<float, 3> ratios{};  ///< these two lists end at a negative value
    std::array<float, 6> scales{};
    std::int64_t clips_before = 1, clips_after = 0, normalises = 0;
    float size_divisor = 1, shift_divisor = 1;
    std::int64_t is_tensorflow = 0;  ///< else Caffe

    void transfer(AttributeStream& stream) {
        stream(base_size, candidates, kept, overlap_threshold, stride, least_size, ratios, scales);
        stream(clips_before, clips_after, normalises, size_divisor, shift_divisor, is_tensorflow);
    }
};

struct NormalisePriorsAttributes {
    std::int64_t width = 1, height = 1;
    void transfer(AttributeStream& stream) { stream(width, height); }
};

struct DecodeBoxesAttributes {
    std::int64_t clips = 0;

    void transfer(AttributeStream& stream) {
        stream.marker(0);  // shifts of the centre and the size, the only coding that the compiler accepts
        stream(clips);
    }
};

struct SortScoresAttributes {
    float score_threshold = 0;
    std::int64_t kept_per_class = 0;
    void transfer(AttributeStream& stream) { stream(score_threshold, kept_per_class); }
};

struct CaffeNmsAttributes {
    float overlap_threshold = 0;
    std::int64_t background = 0;  ///< counted from this invocation's first class
    void transfer(AttributeStream& stream) { stream(overlap_threshold, background); }
};

struct CollectResultsAttributes {
    std::int64_t kept = 0, clips = 0;
    void transfer(AttributeStream& stream) { stream(kept, clips); }
};

struct RegionYoloAttributes {
    std::int64_t coordinates = 4, classes = 0, anchors = 0, has_softmax = 0, masked_anchors = 0;
    std::array<std::int64_t, 9> mask{};
    std::int64_t first_flattened_axis = 1, last_flattened_axis = 3;

    void transfer(AttributeStream& stream) {
        stream(coordinates, classes, anchors, has_softmax, masked_anchors, mask);
        stream(first_flattened_axis, last_flattened_axis);
    }
};

struct RoiAlignAttributes {
    enum class Mode : std::int64_t { average, maximum };
    enum class Alignment : std::int64_t { asymmetric, half_pixel_for_nn, half_pixel };
    std::int64_t height = 1, width = 1;
    std::int64_t samples = 0;  ///< along each side of a bin; 0 for one in each pixel
    float scale = 1;
    Mode mode = Mode::average;
    Alignment alignment = Alignment::asymmetric;
    void transfer(AttributeStream& stream) { stream(height, width, samples, scale, mode, alignment); }
};

struct RoiPoolingAttributes {
    enum class Mode : std::int64_t { maximum, bilinear };
    std::int64_t height = 1, width = 1;
    float scale = 1;
    Mode mode = Mode::maximum;
    void transfer(AttributeStream& stream) { stream(height, width, scale, mode); }
};

struct PositionSensitivePoolingAttributes {
    std::int64_t channels = 1;
    float scale = 1;
    std::int64_t side = 1;
    std::array<std::int64_t, 3> unused_flags{};  ///< whether the operator names its bins and its mode
    void transfer(AttributeStream& stream) { stream(channels, scale, side, unused_flags); }
};

struct PyramidAttributes {
    std::int64_t side = 1, samples = 0, is_aligned = 0;
    std::array<std::int64_t, 8> strides{};  ///< of the levels; there may be more than levels

    void transfer(AttributeStream& stream) {
        stream.marker(end_of_tensors);
        stream(side, samples, is_aligned);
        for (std::int64_t& stride : strides) stream.optional(stride);
    }
};

}  // namespace vpu::kernels
