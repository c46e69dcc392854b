#pragma once

#include <algorithm>
#include <array>

#include "models/support/parameters.h"

namespace vpu {

/// A layer of software that a request passes on its way in and again on its way out.
struct SoftwareLayer {
    double submit_us = 0;
    double complete_us = 0;

    [[nodiscard]] double both_ways_us() const { return submit_us + complete_us; }

    void describe(ParameterTable& table) {
        table.add("submit_us", submit_us, 0, 1e7, "time on the way to the device");
        table.add("complete_us", complete_us, 0, 1e7, "time on the way back");
    }
};

/// A program that calls the framework, and what it does while its stopwatch runs.
struct Harness {
    double call_us = 0;
    bool copies = false;
    bool converts = false;

    void describe(ParameterTable& table) {
        table.add("call_us", call_us, 0, 1e7, "its own work for each inference");
        table.add("copies", copies, "whether it copies the inputs in and the outputs out");
        table.add("converts", converts, "whether it holds 16-bit floats as fp32, and converts them");
    }
};

/// What OpenVINO GenAI and NPUW do on the CPU between the calls of a language model.
struct GenerationHost {
    double token_us = 0;
    double logit_ns = 0;
    double audio_features_ms = 0;

    void describe(ParameterTable& table) {
        table.add("token_us", token_us, 0, 1e7,
                  "preparing a language model's inputs for a prompt or a token");
        table.add("logit_ns", logit_ns, 0, 1e5, "choosing a token, for each entry of the vocabulary");
        table.add("audio_features_ms", audio_features_ms, 0, 1e5, "the spectrogram of 30 s of speech");
    }
};

inline constexpr std::array<std::string_view, 6> harness_names{
    "benchmark_app", "python", "python_no_copy", "ultralytics", "python_embedder", "npu_library"};

struct HostParameters {
    SoftwareLayer framework, user_driver, os, kernel_driver, job_scheduler;
    double tensor_us = 0;
    double sync_us_per_mb = 0;
    double copy_in_us_per_mb = 0, copy_out_us_per_mb = 0;
    double convert_us_per_mb = 0;
    std::string harness = "benchmark_app";
    std::array<Harness, harness_names.size()> harnesses{};
    GenerationHost generation;

    [[nodiscard]] const Harness& chosen_harness() const {
        return harnesses.at(std::ranges::find(harness_names, harness) - harness_names.begin());
    }

    void describe(ParameterTable& table) {
        table.group("framework", framework);
        table.group("user_driver", user_driver);
        table.group("os", os);
        table.group("kernel_driver", kernel_driver);
        table.group("job_scheduler", job_scheduler);
        table.add("tensor_us", tensor_us, 0, 1e7, "handing over one input or output, whatever its size");
        table.add("sync_us_per_mb", sync_us_per_mb, 0, 1e7,
                  "keeping the CPU's caches in step with an input or output");
        table.add("copy_in_us_per_mb", copy_in_us_per_mb, 0, 1e7, "copying an input to the device's buffer");
        table.add("copy_out_us_per_mb", copy_out_us_per_mb, 0, 1e7, "copying an output to a new array");
        table.add("convert_us_per_mb", convert_us_per_mb, 0, 1e7, "converting 16-bit floats from or to fp32");
        table.group("generation", generation);
        table.add_choice("harness", harness, harness_names, "whose stopwatch the end-to-end latency is");
        for (std::size_t i = 0; i < harnesses.size(); ++i)
            table.group("harnesses." + std::string(harness_names.at(i)), harnesses.at(i));
    }
};

}  // namespace vpu
