#include "models/isa/detection_attributes.h"
#include "models/shave_kernels/boxes.h"
#include "models/shave_kernels/planar.h"

// The five steps of an SSD's DetectionOutput. Between them, each class has a row of scores and a count that
// says how much of the row is used.
namespace vpu::kernels {
namespace {

/// A prior in pixels follows its batch.
void run_normalise_priors(Call& call) {
    const auto image = call.attributes<NormalisePriorsAttributes>();
    const Array priors = planar_copy(call.input());
    generate_planar(call, [&](Index index) {
        const double size = index[0]++ % 2 == 0 ? image.width : image.height;
        return priors.at(index) / size;
    });
}

/// The priors' second plane, if they have one, holds their variances.
void run_decode_boxes(Call& call) {
    const bool clips = call.attributes<DecodeBoxesAttributes>().clips != 0;
    const Array changes = planar_copy(call.input());
    const Array priors = planar_copy(call.inputs[1]);
    generate_planar(call, [&](const Index& index) {
        const std::int64_t batch = priors.shape[3] == 1 ? 0 : index[3];
        Box change = box_at(changes, {0, index[1], index[2], index[3]});
        if (priors.shape[2] > 1) {
            std::ranges::transform(change, box_at(priors, {0, index[1], 1, batch}), change.begin(),
                                   std::multiplies());
        }
        const Box box = refined(box_at(priors, {0, index[1], 0, batch}), change);
        return (clips ? clipped(box, 1, 1) : box)[checked_index(index[0], 4)];
    });
}

Array scores_of_one_image(const Call& call) {
    Array scores = planar_copy(call.input());
    if (scores.shape[0] * scores.shape[1] != std::ssize(scores.values)) refuse("batches are not modelled");
    return scores;
}

/// Its other inputs are scratch space.
void run_sort_scores(Call& call) {
    const auto sort = call.attributes<SortScoresAttributes>();
    if (sort.kept_per_class < 0) refuse("it keeps {} boxes", sort.kept_per_class);
    const Array scores = scores_of_one_image(call);
    Array sorted = blank_output(call, 0);
    Array priors = blank_output(call, 1);
    Array counts = blank_output(call, 2);
    for (std::int64_t label = 0; label < scores.shape[1]; ++label) {
        Detections found;
        for (std::int64_t i = 0; i < scores.shape[0]; ++i) {
            if (scores.at({i, label}) > sort.score_threshold)
                found.push_back({.score = scores.at({i, label}), .index = i});
        }
        keep_best(found, sort.kept_per_class);
        for (std::int64_t i = 0; i < std::ssize(found); ++i) {
            sorted.at({i, label}) = found[i].score;
            priors.at({i, label}) = found[i].index;
        }
        counts.at({0, label}) = std::ssize(found);
    }
    write_planar(call, sorted, 0);
    write_planar(call, priors, 1);
    write_planar(call, counts, 2);
}

void run_caffe_nms(Call& call) {
    const auto nms = call.attributes<CaffeNmsAttributes>();
    const Array scores = scores_of_one_image(call);
    const Array boxes = planar_copy(call.inputs[1]);
    const Array priors = planar_copy(call.inputs[2]);
    const Array counts = planar_copy(call.inputs[3]);
    Array kept_scores = blank_output(call, 0);
    Array kept_boxes = blank_output(call, 1);
    Array kept_counts = blank_output(call, 2);
    for (std::int64_t label = 0; label < scores.shape[1]; ++label) {
        if (label == nms.background) continue;
        Detections found;
        for (std::int64_t i = 0; i < whole_part(counts.at({label})); ++i) {
            const Index prior{0, whole_part(priors.at({i, label})), boxes.shape[2] == 1 ? 0 : label};
            found.push_back({box_at(boxes, prior), scores.at({i, label})});
        }
        found = survivors(found, {nms.overlap_threshold});
        for (std::int64_t i = 0; i < std::ssize(found); ++i) {
            kept_scores.at({i, label}) = found[i].score;
            put_box(kept_boxes, {0, i, label}, found[i].box);
        }
        kept_counts.at({label}) = std::ssize(found);
    }
    write_planar(call, kept_scores, 0);
    write_planar(call, kept_boxes, 1);
    write_planar(call, kept_counts, 2);
}

/// A row is a batch, a class, a score and a box. The batch is -1 in the first row that is not used.
void run_collect_results(Call& call) {
    const auto collect = call.attributes<CollectResultsAttributes>();
    const Array scores = scores_of_one_image(call);
    const Array boxes = planar_copy(call.inputs[1]);
    const Array counts = planar_copy(call.inputs[2]);
    Array rows = blank_output(call);
    if (collect.kept != rows.shape[1]) refuse("{} boxes do not fit its output", collect.kept);

    Detections found;
    for (std::int64_t label = 0; label < scores.shape[1]; ++label) {
        for (std::int64_t i = 0; i < whole_part(counts.at({label})); ++i)
            found.push_back(
                {.box = box_at(boxes, {0, i, label}), .score = scores.at({i, label}), .label = label});
    }
    keep_best(found, collect.kept);
    std::ranges::stable_sort(found, {}, &Detection::label);
    for (std::int64_t row = 0; row < std::ssize(found); ++row) {
        rows.at({1, row}) = found[row].label;
        rows.at({2, row}) = found[row].score;
        put_box(rows, {3, row}, collect.clips != 0 ? clipped(found[row].box, 1, 1) : found[row].box);
    }
    if (std::ssize(found) < collect.kept) rows.at({0, std::ssize(found)}) = -1;
    write_planar(call, rows);
}

}  // namespace

const Family families::detection_output{
    {"detection_output_collect_results", run_collect_results, 3},
    {"detection_output_decode_boxes", run_decode_boxes, 2},
    {"detection_output_nms_caffe", run_caffe_nms, 4},
    {"detection_output_normalize", run_normalise_priors},
    {"detection_output_sort", run_sort_scores, 3},
};

}  // namespace vpu::kernels
