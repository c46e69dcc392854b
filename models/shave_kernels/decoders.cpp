#include <algorithm>
#include <cmath>

#include "models/isa/detection_attributes.h"
#include "models/shave_kernels/arithmetic.h"
#include "models/shave_kernels/planar.h"

// These turn a network's last activations into labels, tokens or probabilities.
namespace vpu::kernels {
namespace {

/// Each step's likeliest class is kept, unless it is the blank or repeats the step before.
struct GreedyDecoder {
    GreedyDecoder(Call& call, int axis_of_steps)
        : merges_repeats(call.attributes<OneInteger>().value != 0),
          scores(planar_copy(call.input())),
          step_axis(axis_of_steps),
          steps(scores.shape[step_axis]),
          batches(scores.shape[3 - step_axis]),
          blank(scores.shape[0] - 1),
          labels(reshaped(blank_output(call, 0, -1), {steps, batches, 1, 1, 1, 1, 1, 1})) {}

    /// Gives the number of labels.
    std::int64_t decode(std::int64_t batch, std::int64_t length) {
        std::int64_t count = 0;
        std::int64_t previous = -1;
        Index index{0, batch, batch};
        for (std::int64_t& step = index[step_axis] = 0; step < length; ++step) {
            const auto row = std::span(scores.values).subspan(scores.position(index), scores.shape[0]);
            const std::int64_t label = std::ranges::max_element(row) - row.begin();
            if (label != blank && !(merges_repeats && label == previous)) labels.at({count++, batch}) = label;
            previous = label;
        }
        return count;
    }

    bool merges_repeats;
    Array scores;
    int step_axis;
    std::int64_t steps, batches, blank;
    Array labels;
};

void run_ctc_with_mask(Call& call) {
    GreedyDecoder decoder(call, 2);
    const Array mask = planar_copy(call.inputs[1]);
    for (std::int64_t batch = 0; batch < decoder.batches; ++batch) {
        std::int64_t length = 0;
        while (length < decoder.steps && mask.at({batch, length}) != 0) ++length;
        decoder.decode(batch, length);
    }
    write_planar(call, decoder.labels);
}

void run_ctc_with_lengths(Call& call) {
    GreedyDecoder decoder(call, 1);
    if (call.inputs.size() > 2) decoder.blank = whole_part(call.inputs[2].at({}));
    Array counts = blank_output(call, 1);
    for (std::int64_t batch = 0; batch < decoder.batches; ++batch)
        counts.at({batch}) = decoder.decode(batch, whole_part(call.inputs[1].at({batch})));
    write_planar(call, decoder.labels);
    write_planar(call, counts, 1);
}

/// Traces each beam of a search back through its parents. Tensors are indexed by {beam, batch, step}.
void run_gather_tree(Call& call) {
    const Array tokens = planar_copy(call.input());
    const Array parents = planar_copy(call.inputs[1]);
    const double end_token = call.inputs[3].at({});
    Array paths = blank_output(call, 0, end_token);
    for (std::int64_t batch = 0; batch < paths.shape[1]; ++batch) {
        const std::int64_t length = std::min(whole_part(call.inputs[2].at({batch})), paths.shape[2]);
        for (std::int64_t beam = 0; beam < paths.shape[0]; ++beam) {
            for (std::int64_t step = length - 1, source = beam; step >= 0; --step) {
                paths.at({beam, batch, step}) = tokens.at({source, batch, step});
                source = whole_part(parents.at({source, batch, step}));
            }
            for (std::int64_t step = 1; step < length; ++step) {
                if (paths.at({beam, batch, step - 1}) == end_token) paths.at({beam, batch, step}) = end_token;
            }
        }
    }
    write_planar(call, paths);
}

/// Each anchor's channels are a centre, the other coordinates, a confidence and the classes.
void run_region_yolo(Call& call) {
    const auto yolo = call.attributes<RegionYoloAttributes>();
    const Array planes = planar_copy(call.input());
    const auto [width, height, channels] = std::array{planes.shape[0], planes.shape[1], planes.shape[2]};
    const std::int64_t anchors = yolo.has_softmax != 0 ? yolo.anchors : yolo.masked_anchors;
    if (anchors < 1 || channels % anchors != 0 || yolo.coordinates < 2 || yolo.classes < 0 ||
        yolo.classes != channels / anchors - 1 - yolo.coordinates)
        refuse("its anchors and classes do not fit {} channels", channels);

    Array cells = reshaped(planes, {width, height, channels / anchors, anchors, planes.shape[3], 1, 1, 1});
    transform_groups(cells, 1U << 2, call.pool, [&](Values cell) {
        for (const std::int64_t i : {Whole{0}, Whole{1}, yolo.coordinates}) cell[i] = logistic(cell[i]);
        const Values classes = cell.last(yolo.classes);
        const double largest = classes.empty() ? 0 : std::ranges::max(classes);
        double sum = 0;
        for (const double value : classes) sum += std::exp(value - largest);
        for (double& value : classes)
            value = yolo.has_softmax != 0 ? std::exp(value - largest) / sum : logistic(value);
    });
    write_planar(call, cells);
}

}  // namespace

const Family families::decoders{
    {"ctc_greedy_decoder", run_ctc_with_mask, 2},
    {"ctc_greedy_decoder_seq_len", run_ctc_with_lengths, 2, 1},
    {"gather_tree", run_gather_tree, 4},
    {"region_yolo", run_region_yolo},
};

}  // namespace vpu::kernels
