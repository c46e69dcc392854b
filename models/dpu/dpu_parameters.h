#pragma once

#include "models/support/parameters.h"

namespace vpu {

/// The grid of MPEs, each of which sums one output. They share `int8_macs` equally.
struct DpuArrayParameters {
    int width = 4, height = 4, channels = 16;

    [[nodiscard]] int pixels() const { return width * height; }
    [[nodiscard]] int mpes() const { return pixels() * channels; }

    void describe(ParameterTable& table) {
        table.add("width", width, 1, 256, "columns of the patch of pixels that the MPEs work on at once");
        table.add("height", height, 1, 256, "rows of that patch");
        table.add("channels", channels, 1, 1024, "output channels that they work on at once");
    }
};

/// The DPU's ports to CMX.
struct DpuPortParameters {
    int read_count = 0;
    int write_count = 0;
    int width_bytes = 0;
    double transfers_per_cycle = 0;

    void describe(ParameterTable& table) {
        table.add("read_count", read_count, 1, 1 << 16, "ports that read inputs and weights");
        table.add("write_count", write_count, 1, 1 << 16, "ports that write outputs");
        table.add("width_bytes", width_bytes, 1, 1 << 16, "bytes that a port moves at once");
        table.add("transfers_per_cycle", transfers_per_cycle, 0.01, 100,
                  "transfers per port and DPU cycle: the CMX clock over the DPU clock");
    }
};

/// The input unit, which reads inputs and weights. models/dpu/README.md explains the terms.
struct DpuReadParameters {
    double major_share = 0;
    double even_share = 0;
    double minor_share = 0;
    double elementwise_share = 0;
    double block_setup_cycles = 0;
    double word_latency_cycles = 0;
    double tap_latency_cycles = 0;
    int window_reuse_channels = 0;
    double window_reuse_share = 0;
    double max_pool_slowdown = 0;
    int bank_period_bytes = 0;
    double unswizzled_slowdown = 0;
    double strided_slowdown = 0;
    double split_input_slowdown = 0;
    double remote_word_cycles = 0;

    void describe(ParameterTable& table) {
        table.add("major_share", major_share, 0.01, 1,
                  "share of the read bandwidth reached by inputs in CUBOID_16x16 and weights in CUBOID_4x16");
        table.add("even_share", even_share, 0.01, 1, "share reached by inputs and weights in CUBOID_8x16");
        table.add("minor_share", minor_share, 0.01, 1,
                  "share reached by inputs in CUBOID_4x16 and weights in CUBOID_16x16");
        table.add("elementwise_share", elementwise_share, 0.01, 1,
                  "share reached by the two operands of an elementwise operation together");
        table.add("block_setup_cycles", block_setup_cycles, 0, 1e6,
                  "pause in a convolution's reads between two blocks");
        table.add("word_latency_cycles", word_latency_cycles, 0, 1e6,
                  "least time for one word of channels of an elementwise, depthwise or pooling block");
        table.add("tap_latency_cycles", tap_latency_cycles, 0, 1e6,
                  "what each kernel tap after the first adds to that");
        table.add("window_reuse_channels", window_reuse_channels, 0, 1 << 16,
                  "most channels for which a 3x3 depthwise of stride 1 reuses its reads; 0 for none");
        table.add("window_reuse_share", window_reuse_share, 0.01, 1, "share of the reads that then remain");
        table.add("max_pool_slowdown", max_pool_slowdown, 1, 100, "factor on the reads of a max pool");
        table.add("bank_period_bytes", bank_period_bytes, 32, 1 << 20,
                  "distance between two addresses in the same CMX bank");
        table.add("unswizzled_slowdown", unswizzled_slowdown, 1, 100,
                  "factor on unswizzled reads when 16 neighbours all fall into one bank");
        table.add("strided_slowdown", strided_slowdown, 1, 100,
                  "factor on strided reads of one-word pixels, which use only some of the banks");
        table.add("split_input_slowdown", split_input_slowdown, 1, 100,
                  "factor on reads of an input that is split over two tiles");
        table.add("remote_word_cycles", remote_word_cycles, 0, 1e6,
                  "further cycles for each word read from the other tile");
    }
};

/// The output unit, which writes what the PPE gives it.
struct DpuWriteParameters {
    double width_first_elements_per_cycle = 0;
    double height_first_elements_per_cycle = 0;
    double remote_word_cycles = 0;
    double remote_group_cycles = 0;

    void describe(ParameterTable& table) {
        table.add("width_first_elements_per_cycle", width_first_elements_per_cycle, 0.01, 1e6,
                  "rate of outputs permuted so that width is innermost, as in NCHW");
        table.add("height_first_elements_per_cycle", height_first_elements_per_cycle, 0.01, 1e6,
                  "rate of outputs permuted so that height is innermost, as in NWCH");
        table.add("remote_word_cycles", remote_word_cycles, 0, 1e6,
                  "cycles for each word that is also written to other tiles");
        table.add("remote_group_cycles", remote_group_cycles, 0, 1e6,
                  "further cycles for each 16 channels of such a pixel");
    }
};

struct DpuParameters {
    double clock_mhz = 0;
    int int8_macs = 0;
    int accumulators = 0;
    double first_layer_tap_cycles = 0;
    double sparsity_imbalance = 0;
    double padding_column_saving = 0;
    double padding_row_saving = 0;
    double fill_cycles = 0;
    double exposed_drain_share = 0;
    double variant_overlap_share = 0;
    DpuArrayParameters array;
    DpuPortParameters ports;
    DpuReadParameters read;
    DpuWriteParameters write;

    void describe(ParameterTable& table) {
        table.add("clock_mhz", clock_mhz, 1, 1e6, "clock of the DPU and its PPE");
        table.add("int8_macs", int8_macs, 16, 1 << 24, "8-bit multiply-accumulates per cycle and tile");
        table.add("accumulators", accumulators, 16, 1 << 16, "outputs that each MPE holds at once");
        table.add("first_layer_tap_cycles", first_layer_tap_cycles, 0, 1e6,
                  "least time of an MPE for one kernel tap when pixels store fewer than 16 channels");
        table.add("sparsity_imbalance", sparsity_imbalance, 0, 100,
                  "wait for the fullest MPE under sparsity, in standard deviations of one weight's presence");
        table.add("padding_column_saving", padding_column_saving, 0, 1,
                  "share of a tap's time saved when a patch's only column falls into the padding");
        table.add("padding_row_saving", padding_row_saving, 0, 1, "the same for a patch's only row");
        table.add("fill_cycles", fill_cycles, 0, 1e6, "from a variant's start until its pipeline is full");
        table.add("exposed_drain_share", exposed_drain_share, 0, 1,
                  "share of the last block's output time that follows its last multiplication");
        table.add("variant_overlap_share", variant_overlap_share, 0, 1,
                  "share of fill and drain that the next variant hides");
        table.group("array", array);
        table.group("ports", ports);
        table.group("read", read);
        table.group("write", write);
    }
};

}  // namespace vpu
