#include "sim/analysis/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/support/limits.h"
#include "models/support/words.h"
#include "sim/analysis/loss_meter.h"

namespace vpu {
namespace {

constexpr int least_percent = 1;  ///< of the end-to-end latency, less any wait for other requests

constexpr auto smooth_activations = std::to_array<std::string_view>(
    {"elu", "gelu", "gelu_tanh", "hswish", "mish", "selu", "softplus", "swish"});

/// `'a'`, `'a' and 'b'`, or `'a', 'b' and 7 more`.
std::string listed(const std::vector<std::string>& first_names, std::size_t count) {
    if (count <= 2) return fmt::format("'{}'", fmt::join(first_names, "' and '"));
    return fmt::format("'{}', '{}' and {} more", first_names[0], first_names[1], count - 2);
}

std::string listed(const std::vector<std::string>& names) { return listed(names, names.size()); }

Picoseconds share_of(Picoseconds time, const BlobTensor& port, const std::vector<BlobTensor>& all) {
    double bytes = 0;
    for (const BlobTensor& tensor : all) bytes += static_cast<double>(tensor.bytes);
    return bytes > 0 ? rounded(static_cast<double>(time) * static_cast<double>(port.bytes) / bytes) : 0;
}

/// That Intel's compiler could give the blob, beside the other requests.
int most_tiles_of(const Blob& blob, const RunResult& run) {
    const int available = available_tiles(blob, run);
    return blob.tiles < available ? most_tiles_for({number(blob.platform), available}) : blob.tiles;
}

}  // namespace

Adviser::Adviser(const Blob& blob, const RunResult& run, const Analysis& analysis, const Losses& losses)
    : blob_(blob),
      run_(run),
      analysis_(analysis),
      losses_(losses),
      facts_(model_facts(blob, run, analysis)),
      own_latency_(analysis.latencies.device + time_of(Loss::host)),
      most_tiles_(most_tiles_of(blob, run)) {}

Picoseconds Adviser::time_of(Loss loss) const {
    if (loss == Loss::host) return host_overhead(run_.timeline.inference);
    return time_in(loss, [](LayerIndex) { return true; });
}

void Adviser::advise(Finding& finding) const {
    const std::string reason = offer_remedies(finding);
    std::ranges::stable_sort(finding.remedies, std::greater(), &Remedy::time);
    if (finding.remedies.empty())
        finding.why_no_remedy =
            is_worth_a_change(finding.time) ? reason : "It is too small to be worth a change.";
}

std::string Adviser::offer_remedies(Finding& finding) const {
    switch (finding.loss) {
        case Loss::weights: return for_weights(finding);
        case Loss::spills: return for_spills(finding);
        case Loss::edge_conversions: return for_edge_conversions(finding);
        case Loss::inner_conversions:
            return "The compiler adds these where neighbouring layers need different layouts or types.";
        case Loss::io_copies: return for_io_copies(finding);
        case Loss::shave: return for_kernels(finding);
        case Loss::idle_tiles: return for_idle_tiles(finding);
        case Loss::padded_channels: return for_padding(finding);
        case Loss::management: return for_management(finding);
        case Loss::profiling: return for_profiling(finding);
        default: return for_host(finding);
    }
}

std::string Adviser::for_weights(Finding& finding) const {
    offer_for_layers(finding, "quantise",
                     facts_.is_quantised ? "Quantise {} as well, whose weights were left in 16 bits."
                                         : "Store the 16-bit weights of {} as int8 (nncf.quantize, or "
                                           "nncf.compress_weights with INT8_SYM), and check the accuracy.",
                     [&](const Layer&, const LayerFacts& layer) {
                         return layer.weight_bits > 8 && !facts_.unpacks_weights;
                     });
    offer_symmetric_weights(finding);
    // NNCF has four bits only for dense layers whose activations are floats.
    offer_for_layers(finding, "four_bit_weights",
                     "Store the 8-bit weights of {} as int4 (nncf.compress_weights with INT4_SYM, on the "
                     "original model), and check the accuracy. That works for MatMul, and not for Conv.",
                     [](const Layer& row, const LayerFacts& layer) {
                         return layer.weight_bits == 8 && layer.is_dense && layer.computes_in_float &&
                                !row.type.ends_with("Convolution");
                     });
    return facts_.is_quantised
               ? "The weights are quantised already, so only fewer of them would load sooner."
               : "Too little of it is for layers' weights to make quantising them worth while.";
}

std::string Adviser::for_spills(Finding& finding) const {
    // A tensor is written and read back, so one that fills a quarter of a tile's CMX has this much traffic.
    const auto is_large = [&](const Layer& row) { return 2 * row.usage.ddr_bytes >= blob_.cmx_bytes; };
    const Picoseconds for_room =
        time_in(Loss::spills, [&](LayerIndex row) { return is_large(analysis_.layers[row]); });
    offer_more_tiles(finding, for_room, "each of which brings its own CMX");
    offer_symmetric_weights(finding);
    if (!facts_.is_quantised) {
        offer_for_layers(finding, "quantise",
                         "Halve the f16 results of {} by quantising the model to int8 (nncf.quantize), and "
                         "check the accuracy.",
                         [&](const Layer& row, const LayerFacts& layer) {
                             return is_large(row) && layer.multiplies && layer.computes_in_float;
                         });
    }
    for (const DataInput& input : facts_.data_inputs) {
        if (!input.is_picture) continue;
        offer(finding,
              {.kind = "smaller_picture",
               .change = fmt::format("If the task allows, make the picture '{}' smaller than {}, so that "
                                     "more of its feature maps fit in CMX.",
                                     input.tensor->name, fmt::join(input.tensor->shape, "x")),
               .time = for_room,
               .ports = {input.tensor->name}});
    }
    return 2 * for_room > finding.time
               ? "These tensors do not fit in CMX beside the others, and only smaller layers would."
               : "These tensors are small beside CMX. The compiler sends such ones through DDR to slice, "
                 "join or reshape them, or to make room for others.";
}

std::string Adviser::for_edge_conversions(Finding& finding) const {
    const auto time_where = [&](bool LayerFacts::*fact) {
        return time_in(finding.loss, [&](LayerIndex row) { return facts_.layers[row].*fact; });
    };
    offer_f16_ports(finding, time_where(&LayerFacts::narrows_f32), time_where(&LayerFacts::widens_to_f32));
    for (const DataInput& input : facts_.data_inputs) {
        if (!input.is_planar) continue;
        const auto transposes = [&](LayerIndex row) {
            return facts_.layers[row].transposed_input == input.index;
        };
        offer(finding,
              {.kind = "interleaved_picture",
               .change = fmt::format("A DMA reorders the picture '{}' element by element. Give it as NHWC, "
                                     "as cameras and decoders have it (set_layout of PrePostProcessor).",
                                     input.tensor->name),
               .time = time_in(finding.loss, transposes),
               .ports = {input.tensor->name},
               .compile = {input.as_interleaved()}});
    }
    return "The DPU needs a layout and a type of its own." + picture_hint();
}

std::string Adviser::for_io_copies(Finding& finding) const {
    const Picoseconds on_outputs =
        time_in(finding.loss, [&](LayerIndex row) { return analysis_.layers[row].kind == Purpose::output; });
    offer_f16_ports(finding, finding.time - on_outputs, on_outputs);
    return "Only smaller inputs and outputs would take less." + picture_hint();
}

std::string Adviser::for_kernels(Finding& finding) const {
    offer_for_layers(
        finding, "fewer_tokens",
        std::ranges::any_of(facts_.data_inputs, &DataInput::is_picture)
            ? "Use a smaller picture or larger patches: the attention in {} grows with the square of their "
              "number."
            : "Shorten the sequence, as by padding it less: the attention in {} grows with its square.",
        [](const Layer&, const LayerFacts& layer) { return layer.is_attention; });
    offer_for_layers(
        finding, "simpler_activation",
        "If you can retrain, replace the activation in {} with ReLU, which the DPU applies at no cost.",
        [](const Layer&, const LayerFacts& layer) {
            return std::ranges::count(smooth_activations, layer.kernel) > 0;
        });
    offer_for_layers(
        finding, "fixed_normalisation",
        "If you can retrain, replace the normalisation in {} with BatchNorm, which folds into weights.",
        [](const Layer&, const LayerFacts& layer) {
            return layer.kernel.starts_with("mvn") || layer.kernel == "rms_norm" ||
                   layer.kernel == "group_normalization";
        });
    offer_for_layers(
        finding, "unquantised_layers",
        "A kernel only imitates quantisation in {}, which no DPU layer could take in. Leave them out "
        "of it (ignored_scope of nncf.quantize).",
        [](const Layer&, const LayerFacts& layer) { return layer.kernel == "fake_quantize"; });
    offer_symmetric_weights(finding);
    return "No simple change is known to move these operations to the DPU.";
}

std::string Adviser::for_idle_tiles(Finding& finding) const {
    if (blob_.tiles >= available_tiles(blob_, run_))
        return "The compiler does not split these layers evenly over the tiles.";
    if (blob_.is_from_reference_compiler())
        return "`vpu-sim sweep MODEL --vary tiles=...` shows whether more tiles would pay.";
    if (blob_.tiles >= most_tiles_) return "This chip has more tiles than Intel's compiler can use.";
    offer_more_tiles(finding, finding.time, "since its layers are long enough to share out");
    return fmt::format(
        "The blob leaves {} idle, but its tasks are so short that more of them may cost more than they "
        "save; `vpu-sim tune` tries it.",
        counted(most_tiles_ - blob_.tiles, "tile"));
}

std::string Adviser::for_padding(Finding& finding) const {
    offer_for_layers(
        finding, "round_channels",
        "In the model, {} read or write channels that do not fill groups of 16, and the compiler pads them. "
        "Unless the task fixes their number, make it a multiple of 16: the next higher one costs nothing.",
        [](const Layer&, const LayerFacts& layer) { return !layer.is_at_edge; });
    return "The DPU works on channels in groups, and those of the inputs and outputs do not fill theirs.";
}

std::string Adviser::for_management(Finding& finding) const {
    constexpr std::string_view fixed_cost =
        "Start-up is paid once for each inference, and the rest for each task.";
    if (!facts_.has_partial_management) return std::string(fixed_cost);
    const Picoseconds for_tasks = time_in(
        finding.loss, [&](LayerIndex row) { return analysis_.layers[row].kind == Purpose::management; });
    // That mode also cuts kernels into other pieces, which can gain or lose more than the firmware takes.
    if (time_of(Loss::shave) > for_tasks)
        return fmt::format(
            "{} Full workload management also changes how kernels are cut, for better or worse; "
            "`vpu-sim tune` tries it.",
            fixed_cost);
    const CompileSetting full = full_management();
    offer(finding, {.kind = "full_management",
                    .change = fmt::format("Let DMAs do the firmware's work between tasks: compile with "
                                          "NPU_COMPILATION_MODE_PARAMS set to {}={}.",
                                          full.name, full.value),
                    .time = for_tasks,
                    .compile = {full}});
    return std::string(fixed_cost);
}

std::string Adviser::for_profiling(Finding& finding) const {
    offer(finding, {.kind = "no_profiling",
                    .change = "Compile without PERF_COUNT (here, without --profile) for deployment.",
                    .time = finding.time,
                    .compile = {{"profile", "", "false"}}});
    return {};
}

std::string Adviser::for_host(Finding& finding) const {
    const InferenceEvent& inference = run_.timeline.inference;
    if (run_.chip.pace == "cold" && inference.cold) {
        offer(finding,
              {"warm_up",
               "Much of it is paid only once: run an inference on any input when the model is loaded.",
               finding.time});
        return {};
    }
    offer(finding, {"own_tensors",
                    "Some of it is copying tensors: fill and read the request's own (get_input_tensor and "
                    "get_output_tensor).",
                    host_time(inference, "copying")});
    // What the other requests leave of the tiles' time.
    constexpr double saturated = 0.85;
    const double on_tiles_us = to_us(analysis_.latencies.device + host_time(inference, "job scheduler"));
    const int side_by_side = run_.chip.tiles / blob_.tiles;
    const double busy = run_.throughput_fps * on_tiles_us / 1e6 / side_by_side;
    if (run_.requests > 1 && busy >= saturated)
        return "The other requests in flight keep the tiles busy meanwhile.";
    const auto enough = static_cast<int>(std::ceil(side_by_side * to_us(own_latency_) / on_tiles_us));
    offer(finding,
          {"more_requests",
           fmt::format("For throughput, hide it behind other requests (start_async; here, --requests {}). "
                       "No request ends sooner for that.",
                       std::clamp(enough, std::min(run_.requests + 1, limits::requests), limits::requests)),
           finding.time});
    return {};
}

void Adviser::offer(Finding& finding, Remedy remedy) const {
    if (is_worth_a_change(remedy.time)) finding.remedies.push_back(std::move(remedy));
}

void Adviser::offer_for_layers(Finding& finding, std::string kind, std::string_view sentence,
                               const Applies& applies) const {
    Remedy remedy{std::move(kind)};
    std::vector<std::string> names;
    std::size_t count = 0;
    for (const auto& [row, time] : losses_.at(static_cast<std::size_t>(finding.loss))) {
        const LayerIndex layer = analysis_.layers[row].serves.value_or(row);
        if (!applies(analysis_.layers[row], facts_.layers[layer])) continue;
        remedy.time += time;
        if (++count > most_layers_listed) continue;
        remedy.layers.push_back(layer);
        names.push_back(analysis_.layers[layer].name);
    }
    remedy.change = fmt::format(fmt::runtime(sentence), listed(names, count));
    offer(finding, std::move(remedy));
}

void Adviser::offer_symmetric_weights(Finding& finding) const {
    offer_for_layers(finding, "symmetric_weights",
                     "In {}, a kernel unpacks asymmetric weights in every inference. Compress the original "
                     "model with INT8_SYM or INT4_SYM, which the DPU reads as they are.",
                     [](const Layer&, const LayerFacts& layer) { return layer.unpacks_unsigned_weights; });
}

void Adviser::offer_more_tiles(Finding& finding, Picoseconds time, std::string_view reason) const {
    // More tiles mean more tasks and barriers, so they pay only where managing those costs less than is lost.
    if (blob_.is_from_reference_compiler() || blob_.tiles >= most_tiles_ || time <= time_of(Loss::management))
        return;
    offer(finding, {.kind = "more_tiles",
                    .change = fmt::format("The blob uses {}. Compile it with NPU_TILES={}, {}.",
                                          counted(blob_.tiles, "tile"), most_tiles_, reason),
                    .time = time,
                    .compile = {{"tiles", "", std::to_string(most_tiles_)}}});
}

void Adviser::offer_f16_ports(Finding& finding, Picoseconds on_inputs, Picoseconds on_outputs) const {
    const auto add = [&](Remedy& remedy, const BlobTensor& port, Picoseconds time) {
        if (port.type != DataType::f32 || time == 0) return false;
        remedy.time += time;
        remedy.ports.push_back(port.name);
        return true;
    };
    Remedy inputs{"f16_inputs"}, outputs{"f16_outputs"};
    for (const DataInput& input : facts_.data_inputs) {
        if (add(inputs, *input.tensor, share_of(on_inputs, *input.tensor, blob_.inputs)))
            inputs.compile.push_back(input.as_f16());
    }
    for (const BlobTensor& output : blob_.outputs) {
        if (!output.identity.names.empty() && !facts_.has_exact_f32)
            add(outputs, output, share_of(on_outputs, output, blob_.outputs));
    }
    inputs.change = fmt::format(
        "Give {} as f16, to which the NPU rounds f32 anyway (set_element_type of PrePostProcessor). That "
        "pays if your preprocessing can write f16 itself.",
        listed(inputs.ports));
    outputs.change = fmt::format(
        "Take {} as f16, in which the NPU computes (set_element_type of PrePostProcessor). That pays if you "
        "can read f16, or convert only the part that you use.",
        listed(outputs.ports));
    offer(finding, std::move(inputs));
    offer(finding, std::move(outputs));
}

bool Adviser::is_worth_a_change(Picoseconds time) const {
    return time > 0 && time >= own_latency_ / 100 * least_percent;
}

Picoseconds Adviser::time_in(Loss loss, const std::function<bool(LayerIndex)>& counts) const {
    Picoseconds sum = 0;
    for (const auto& [row, time] : losses_.at(static_cast<std::size_t>(loss))) sum += counts(row) ? time : 0;
    return sum;
}

std::string Adviser::picture_hint() const {
    const auto is_float_picture = [](const DataInput& input) {
        return input.is_picture && is_float(input.tensor->type);
    };
    if (std::ranges::none_of(facts_.data_inputs, is_float_picture)) return {};
    return " A picture in u8 or NHWC speeds some models up and slows others; `vpu-sim tune` tries both.";
}

}  // namespace vpu
