#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "models/shave_kernels/array.h"

namespace vpu::kernels {

/// Left, top, right and bottom, so that `side % 2` is the axis.
using Box = std::array<double, 4>;

/// The four values from `index` on, along the innermost axis.
inline Box box_at(const Array& array, Index index) {
    Box box{};
    for (double& side : box) {
        side = array.at(index);
        ++index[0];
    }
    return box;
}

inline void put_box(Array& array, Index index, const Box& box) {
    for (const double side : box) {
        array.at(index) = side;
        ++index[0];
    }
}

inline Box box_around(double x, double y, double width, double height) {
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

inline Box clipped(Box box, double width, double height) {
    for (int side = 0; side < 4; ++side)
        box[side] = std::max(std::min(box[side], side % 2 == 0 ? width : height), 0.0);
    return box;
}

inline Box relative_to(const Box& box, double width, double height) {
    return {box[0] / width, box[1] / height, box[2] / width, box[3] / height};
}

// Below, `last_pixel` is 1 if the right and the bottom are pixels inside the box, and 0 if they are its
// edges.

inline double box_area(const Box& box, double last_pixel) {
    return (box[2] - box[0] + last_pixel) * (box[3] - box[1] + last_pixel);
}

/// Applies what a detector predicts: shifts of the centre in units of the size, and logarithms of its growth.
inline Box refined(const Box& box, const Box& change, double last_pixel = 0) {
    const double width = box[2] - box[0] + last_pixel;
    const double height = box[3] - box[1] + last_pixel;
    return box_around(box[0] + (0.5 + change[0]) * width, box[1] + (0.5 + change[1]) * height,
                      std::exp(change[2]) * width, std::exp(change[3]) * height);
}

inline double intersection_over_union(const Box& a, const Box& b, double last_pixel) {
    const Box common{std::max(a[0], b[0]), std::max(a[1], b[1]), std::min(a[2], b[2]), std::min(a[3], b[3])};
    const double shared = box_area(common, last_pixel);
    if (common[2] < common[0] || common[3] < common[1] || shared == 0) return 0;
    return shared / (box_area(a, last_pixel) + box_area(b, last_pixel) - shared);
}

struct Detection {
    Box box{};
    double score = 0;
    std::int64_t index = 0, label = 0, batch = 0;
};

using Detections = std::vector<Detection>;

/// Sorts by score. Of equals, the first wins.
inline void keep_best(Detections& detections, std::int64_t count) {
    std::ranges::stable_sort(detections, std::greater(), &Detection::score);
    detections.resize(std::clamp<std::int64_t>(count, 0, std::ssize(detections)));
}

struct Suppression {
    double overlap_threshold = 0;
    std::int64_t kept = std::numeric_limits<std::int64_t>::max();
    double last_pixel = 0;
    double soft_sigma = 0;       ///< if positive, an overlap lowers a score and removes nothing by itself
    double score_threshold = 0;  ///< which a lowered score must exceed
};

/// The boxes that no better one suppresses, best first.
inline Detections survivors(Detections candidates, const Suppression& rule) {
    Detections kept;
    while (!candidates.empty() && std::ssize(kept) < rule.kept) {
        const auto best = std::ranges::max_element(candidates, {}, &Detection::score);
        kept.push_back(*best);
        candidates.erase(best);
        const auto overlap = [&](const Detection& other) {
            return intersection_over_union(kept.back().box, other.box, rule.last_pixel);
        };
        if (rule.soft_sigma > 0) {
            for (Detection& other : candidates)
                other.score *= std::exp(-0.5 * std::pow(overlap(other), 2) / rule.soft_sigma);
        }
        std::erase_if(candidates, [&](const Detection& other) {
            return rule.soft_sigma > 0 ? other.score <= rule.score_threshold
                                       : overlap(other) > rule.overlap_threshold;
        });
    }
    return kept;
}

}  // namespace vpu::kernels
