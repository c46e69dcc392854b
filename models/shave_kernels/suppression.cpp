#include "models/isa/detection_attributes.h"
#include "models/shave_kernels/boxes.h"
#include "models/shave_kernels/planar.h"

namespace vpu::kernels {
namespace {

Box upright_box(NmsAttributes::Encoding encoding, const Box& given) {
    const auto [a, b, c, d] = given;
    switch (encoding) {
        case NmsAttributes::Encoding::corners:
            return {std::min(a, c), std::min(b, d), std::max(a, c), std::max(b, d)};
        case NmsAttributes::Encoding::centre_and_size: return box_around(a, b, c, d);
    }
    refuse("box encoding {} is not modelled", static_cast<std::int64_t>(encoding));
}

/// Rows that are not used hold -1.
void write_selection(Call& call, const Detections& selected) {
    Array indices = blank_output(call, 0, -1);
    Array scores = blank_output(call, 1, -1);
    Array count = blank_output(call, 2, std::ssize(selected));
    for (std::int64_t row = 0; row < std::ssize(selected); ++row) {
        indices.at({0, row}) = scores.at({0, row}) = selected[row].batch;
        indices.at({1, row}) = scores.at({1, row}) = selected[row].label;
        indices.at({2, row}) = selected[row].index;
        scores.at({2, row}) = selected[row].score;
    }
    write_planar(call, indices, 0);
    write_planar(call, scores, 1);
    write_planar(call, count, 2);
}

/// The inputs are the boxes, the scores, perhaps the two thresholds, and scratch space.
void run_nms(Call& call) {
    if (call.inputs.size() == 4) refuse("the form with 4 inputs is not modelled");
    const auto nms = call.attributes(NmsAttributes{.has_thresholds = call.inputs.size() == 3});
    if (nms.kept_per_class < 0) refuse("it keeps {} boxes", nms.kept_per_class);
    const double overlap_threshold = nms.has_thresholds ? nms.overlap_threshold : call.inputs[2].at({});
    const Suppression rule{
        .overlap_threshold = std::nextafter(overlap_threshold, -HUGE_VAL),  // reaching it is enough here
        .kept = nms.kept_per_class,
        .soft_sigma = nms.soft_sigma,
        .score_threshold = nms.has_thresholds ? nms.score_threshold : call.inputs[3].at({})};
    const Array boxes = planar_copy(call.input());
    const Array scores = planar_copy(call.inputs[1]);

    Detections selected;
    for (std::int64_t batch = 0; batch < scores.shape[2]; ++batch) {
        for (std::int64_t label = 0; label < scores.shape[1]; ++label) {
            Detections candidates;
            for (std::int64_t i = 0; i < scores.shape[0]; ++i) {
                const double score = scores.at({i, label, batch});
                if (!(score > rule.score_threshold)) continue;
                candidates.push_back(
                    {upright_box(nms.encoding, box_at(boxes, {0, i, batch})), score, i, label, batch});
            }
            std::ranges::copy(survivors(std::move(candidates), rule), std::back_inserter(selected));
        }
    }
    if (nms.sorts_across_classes != 0) keep_best(selected, std::ssize(selected));
    write_selection(call, selected);
}

/// Faster R-CNN's proposals. TensorFlow's form has the rows first in its boxes, and clips its anchors.
class Proposer {
public:
    explicit Proposer(Call& call)
        : form_(call.attributes<ProposalAttributes>()),
          is_caffe_(form_.is_tensorflow == 0),
          last_pixel_(is_caffe_ ? 1 : 0),
          scores_(planar_copy(call.input())),
          changes_(planar_copy(call.inputs[1])),
          image_(call.inputs[2].load()),
          width_(image_.at({is_caffe_ ? 1 : 0})),
          height_(image_.at({is_caffe_ ? 0 : 1})) {
        for (const double ratio : form_.ratios) {
            for (const double scale : form_.scales) {
                if (ratio > 0 && scale > 0) anchors_.push_back(anchor(ratio, scale));
            }
        }
        if (2 * std::ssize(anchors_) != scores_.shape[2])
            refuse("{} anchors do not fit {} channels of scores", anchors_.size(), scores_.shape[2]);
    }

    /// A row is a batch and a box. The batch is -1 in the first row that an image leaves unused.
    void write(Call& call) const {
        Array rows = blank_output(call, 0);
        Array scores = blank_output(call, 1);
        if (form_.kept != rows.shape[1] / scores_.shape[3])
            refuse("{} boxes do not fit its output", form_.kept);
        for (std::int64_t batch = 0; batch < scores_.shape[3]; ++batch) {
            const Detections kept =
                survivors(candidates(batch), {form_.overlap_threshold, form_.kept, last_pixel_});
            std::int64_t row = batch * form_.kept;
            for (const Detection& each : kept) {
                const Box box = form_.clips_after != 0 ? clipped(each.box, width_, height_) : each.box;
                rows.at({0, row}) = batch;
                put_box(rows, {1, row}, form_.normalises != 0 ? relative_to(box, width_, height_) : box);
                scores.at({row++}) = each.score;
            }
            if (std::ssize(kept) < form_.kept) rows.at({0, row}) = -1;
        }
        write_planar(call, rows, 0);
        write_planar(call, scores, 1);
    }

private:
    [[nodiscard]] Box anchor(double ratio, double scale) const {
        const auto rounded = [&](double size) { return is_caffe_ ? std::round(size) : size; };
        const double base = form_.base_size;
        const double width = rounded(base / std::sqrt(ratio));
        const double centre = is_caffe_ ? (base - 1) / 2 : 0;
        return box_around(centre, centre, width * scale - last_pixel_,
                          rounded(width * ratio) * scale - last_pixel_);
    }

    [[nodiscard]] Detection candidate(std::int64_t x, std::int64_t y, std::int64_t kind,
                                      std::int64_t batch) const {
        Box box = anchors_[kind];
        Box change{};
        for (int side = 0; side < 4; ++side) {
            box[side] += static_cast<double>(form_.stride) * ((side % 2 == 0) == is_caffe_ ? x : y);
            change[side] = changes_.at({x, y, 4 * kind + side, batch}) /
                           (side < 2 ? form_.shift_divisor : form_.size_divisor);
        }
        box = refined(is_caffe_ ? box : clipped(box, width_, height_), change, last_pixel_);
        if (form_.clips_before != 0) box = clipped(box, width_ - last_pixel_, height_ - last_pixel_);
        // The image's size is followed by one scale, or by one for the height and one for the width.
        const bool is_large = box[2] - box[0] + last_pixel_ >= form_.least_size * image_.values.back() &&
                              box[3] - box[1] + last_pixel_ >= form_.least_size * image_.at({2});
        return {box, is_large ? scores_.at({x, y, std::ssize(anchors_) + kind, batch}) : 0};
    }

    [[nodiscard]] Detections candidates(std::int64_t batch) const {
        Detections all;
        const Shape places{std::ssize(anchors_), scores_.shape[0], scores_.shape[1], 1, 1, 1, 1, 1};
        Index at{};
        do all.push_back(candidate(at[1], at[2], at[0], batch));
        while (advance(at, places));
        keep_best(all, form_.candidates);
        return all;
    }

    ProposalAttributes form_;
    bool is_caffe_;
    double last_pixel_;
    Array scores_, changes_, image_;
    double width_, height_;
    std::vector<Box> anchors_;
};

void run_proposal(Call& call) { Proposer(call).write(call); }

}  // namespace

const Family families::suppression{
    {"nms", run_nms, 3, 2},
    {"proposal", run_proposal, 4},
};

}  // namespace vpu::kernels
