#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <optional>

#include "sim/input/workload.h"

namespace vpu {

enum class ExitStatus { fine = 0, finding = 1, bad_input = 2 };

/// A command declares its options on the `CLI::App` that it is given, and returns what to do once they are
/// parsed.
using Action = std::function<ExitStatus()>;

/// For a class whose constructor declares the options and whose call operator does the work.
template <typename Command>
Action make_action(CLI::App& command) {
    return [bound = std::make_shared<Command>(command)] { return (*bound)(); };
}

Action run_command(CLI::App& command);
Action tune_command(CLI::App& command);
Action cost_command(CLI::App& command);
Action calibrate_command(CLI::App& command);
Action inspect_command(CLI::App& command);
Action check_command(CLI::App& command);
Action weights_command(CLI::App& command);
Action diff_command(CLI::App& command);
Action kpi_command(CLI::App& command);
Action deploy_command(CLI::App& command);
Action sweep_command(CLI::App& command);
Action compile_command(CLI::App& command);
Action llm_command(CLI::App& command);
Action exec_command(CLI::App& command);
Action serve_command(CLI::App& command);
Action operators_command(CLI::App& command);
Action learn_kernels_command(CLI::App& command);
Action doctor_command(CLI::App& command);
Action config_command(CLI::App& command);

/// Adds the options of the log, if the command simulates.
Action with_log(CLI::App& command, Action action);

/// A message on standard error, with its details indented below it. No name in them can steer the terminal.
void tell(std::string_view message, const std::vector<std::string>& details = {});

/// The file, `--blob`, `--config`, `--set` and the options for a model.
void add_workload_options(CLI::App& command, WorkloadChoice& choice);

inline constexpr const char* model_group = "Models for Intel's compiler";
/// `--platform`, `--shape`, and the others that say how to compile a model.
void add_model_options(CLI::App& command, WorkloadChoice& choice);
CLI::Option* add_platform_option(CLI::App& command, WorkloadChoice& choice);

/// `--prompt` and `--tokens`.
void add_length_options(CLI::App& command, GenerationChoice& choice);
/// Those, and the others for the folder of a language model.
void add_generation_options(CLI::App& command, GenerationChoice& choice);
CLI::Option* add_word_option(CLI::App& command, const WordOption& option, const std::string& suffix,
                             GenerationChoice& choice);

void add_blob_index_option(CLI::App& command, std::optional<int>& index);
CLI::Option* add_shape_option(CLI::App& command, std::vector<std::string>& shapes);
void add_config_options(CLI::App& command, ConfigChoice& choice);

/// All that no output may replace.
std::vector<std::string> files_read(const Workload& workload, const WorkloadChoice& choice);

}  // namespace vpu
