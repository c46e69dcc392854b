#pragma once

#include <array>
#include <functional>

#include "sim/analysis/model_facts.h"

namespace vpu {

constexpr std::size_t most_layers_listed = 10;

struct LayerLoss {
    LayerIndex layer = 0;
    Picoseconds time = 0;
};

/// For each `Loss`, the rows that have it, largest first.
using Losses = std::array<std::vector<LayerLoss>, loss_count>;

/// Finds the remedies that apply to one blob.
class Adviser {
public:
    Adviser(const Blob& blob, const RunResult& run, const Analysis& analysis, const Losses& losses);

    [[nodiscard]] Picoseconds time_of(Loss loss) const;

    /// Gives the finding its remedies, or says why there is none.
    void advise(Finding& finding) const;

private:
    /// Of a row that loses time, and the facts of the layer that it is or serves.
    using Applies = std::function<bool(const Layer& row, const LayerFacts& layer)>;

    // Each offers a loss's remedies, and returns what to say if none applies.
    std::string offer_remedies(Finding& finding) const;
    std::string for_weights(Finding& finding) const;
    std::string for_spills(Finding& finding) const;
    std::string for_edge_conversions(Finding& finding) const;
    std::string for_io_copies(Finding& finding) const;
    std::string for_kernels(Finding& finding) const;
    std::string for_idle_tiles(Finding& finding) const;
    std::string for_padding(Finding& finding) const;
    std::string for_management(Finding& finding) const;
    std::string for_profiling(Finding& finding) const;
    std::string for_host(Finding& finding) const;

    /// Drops a remedy that bears on too little time to be worth a change.
    void offer(Finding& finding, Remedy remedy) const;
    /// `{}` in the sentence becomes the names of the layers.
    void offer_for_layers(Finding& finding, std::string kind, std::string_view sentence,
                          const Applies& applies) const;
    void offer_symmetric_weights(Finding& finding) const;
    void offer_more_tiles(Finding& finding, Picoseconds time, std::string_view reason) const;
    /// Each time is spread over all the ports of its side, by their bytes.
    void offer_f16_ports(Finding& finding, Picoseconds on_inputs, Picoseconds on_outputs) const;

    [[nodiscard]] bool is_worth_a_change(Picoseconds time) const;
    [[nodiscard]] Picoseconds time_in(Loss loss, const std::function<bool(LayerIndex)>& counts) const;
    [[nodiscard]] std::string picture_hint() const;

    const Blob& blob_;
    const RunResult& run_;
    const Analysis& analysis_;
    const Losses& losses_;
    ModelFacts facts_;
    Picoseconds own_latency_;
    int most_tiles_;
};

}  // namespace vpu
