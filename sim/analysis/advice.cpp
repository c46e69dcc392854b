
#include <fmt/core.h>

#include "sim/analysis/loss_meter.h"

namespace vpu {
namespace {

std::string tile_advice(const Blob& blob, const RunResult& run) {
    const int tiles = available_tiles(blob, run);
    if (blob.tiles < tiles) {
        return fmt::format(
            "The blob uses {} of {} tiles. Compile it with NPU_TILES={} and compare: more tiles also mean "
            "more copies between them.",
            blob.tiles, tiles, tiles);
    }
    return "These layers do not split evenly over the tiles. Make their height, or their channels in groups "
           "of 16, a multiple of the tile count. For throughput, use a smaller NPU_TILES and more requests.";
}

std::string management_advice(const RunResult& run) {
    std::string advice =
        "Start-up is paid once per inference and the rest per task, so join small models into one and "
        "prefer fewer, larger layers.";
    if (run.chip.management.starts_with("partial"))
        advice += " Also try NPU_COMPILATION_MODE_PARAMS=workload-management-mode=FWLM_V1_PAGES.";
    return advice;
}

std::string host_advice(const RunResult& run) {
    const InferenceEvent& inference = run.timeline.inference;
    if (run.chip.pace == "cold" && inference.cold)
        return "Much of it is paid only once: run an inference on any input when the model is loaded.";
    const bool is_mostly_copies =
        2 * (host_time(inference, "copying") + host_time(inference, "converting")) > host_overhead(inference);
    std::string less =
        is_mostly_copies
            ? "Most of it is copying tensors: fill and read the request's own (get_input_tensor and "
              "get_output_tensor), or make them smaller."
            : "Do more work in each inference: this cost depends little on the model.";
    if (run.requests > 1) return less;
    return less +
           " For throughput, hide it with several requests (ov::InferRequest::start_async; here, "
           "--requests 2).";
}

}  // namespace

Finding advise(Loss loss, const Blob& blob, const RunResult& run) {
    switch (loss) {
        case Loss::weights:
            return {"weights", "Waiting for weights",
                    "Weights come from DDR in every inference. Store them in fewer bits (nncf.quantize for "
                    "int8, nncf.compress_weights for int4), or give these layers fewer parameters."};
        case Loss::spills:
            return {"spills", "Spills to DDR",
                    "These activations leave CMX. Shrink them with int8 (nncf.quantize), a lower resolution "
                    "or an earlier stride, and avoid slicing or concatenating large tensors."};
        case Loss::edge_conversions:
            return {"edge_conversions", "Converting inputs and outputs",
                    "Pass tensors as the DPU takes them: NHWC, in f16 or u8. Declare that before compiling, "
                    "with set_layout and set_element_type of ov::preprocess::PrePostProcessor."};
        case Loss::inner_conversions:
            return {"inner_conversions", "Conversions between layers",
                    "Keep channels innermost and one type throughout: remove Transpose and Convert nodes, "
                    "and quantise neighbouring layers alike."};
        case Loss::io_copies:
            return {"io_copies", "Copying inputs and outputs",
                    "Move fewer bytes: take u8 or f16 in place of f32 (ov::preprocess::PrePostProcessor), "
                    "and drop outputs that are not used."};
        case Loss::shave:
            return {"shave", "DPUs waiting for SHAVE kernels",
                    "Where accuracy allows, use operations that fold into a DPU layer, such as ReLU for GELU "
                    "and BatchNorm for LayerNorm. Softmax in attention grows with the square of the tokens."};
        case Loss::idle_tiles: return {"idle_tiles", "Idle tiles", tile_advice(blob, run)};
        case Loss::padded_channels:
            return {"padded_channels", "MACs spent on padded channels",
                    "The DPU works on channels in groups of 16. Round these layers' channels down to a "
                    "multiple of 16, or up at no cost. Give a first layer more channels by space-to-depth."};
        case Loss::management: return {"management", "Start-up and task management", management_advice(run)};
        case Loss::profiling:
            return {"profiling", "Profiling",
                    "Compile without PERF_COUNT (here, without --profile) for deployment."};
        default: return {"host", "Drivers, OS and framework", host_advice(run)};
    }
}

}  // namespace vpu
