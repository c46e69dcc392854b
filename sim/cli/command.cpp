#include "sim/cli/command.h"

#include <fmt/format.h>

#include "sim/cli/log.h"
#include "sim/cli/number_option.h"
#include "sim/io/text.h"
#include "sim/io/user_text.h"

namespace vpu {
namespace {

constexpr const char* language_group = "Language models";

void add_length_option(CLI::App& command, const LengthOption& option, GenerationChoice& choice) {
    command.add_option(fmt::format("--{}", option.name), choice.*option.value, std::string(option.help))
        ->type_name("N")
        ->transform(integer_between(1, option.most))
        ->group(language_group);
}

}  // namespace

void tell(std::string_view message, const std::vector<std::string>& details) {
    log_message("vpu-sim: " + terminal_safe_lines(message) + '\n');
    for (const std::string& line : details) log_message("  " + terminal_safe(line) + '\n');
}

void add_workload_options(CLI::App& command, WorkloadChoice& choice) {
    command
        .add_option(
            "BLOB", choice.path,
            "A blob in any of its containers, a model (ONNX, OpenVINO IR, TFLite or NPUW), a package, or a "
            "scenario (.yaml)")
        ->required();
    add_blob_index_option(command, choice.blob_index);
    add_config_options(command, choice.config);
    add_model_options(command, choice);
}

void add_model_options(CLI::App& command, WorkloadChoice& choice) {
    const auto add = [&](const char* option, auto& value, const char* type, const std::string& help) {
        return command.add_option(option, value, help)
            ->type_name(type)
            ->group(model_group)
            ->allow_extra_args(false);
    };
    CompileChoice& compile = choice.compile;
    add_platform_option(command, choice)->group(model_group);
    add_shape_option(command, compile.shapes)->group(model_group);
    add("--input-type", compile.input_types, "[NAME=]TYPE",
        "The type in which you give an input, such as u8");
    add("--input-layout", compile.input_layouts, "[NAME=]LAYOUT",
        "The order in which you give an input, such as NHWC");
    add("--tiles", compile.tiles, "N", "Tiles to use (default: the compiler's choice)")
        ->transform(integer_between(1, max_tiles));
    command.add_flag("--profile", compile.profile, "Keep the layers' names; this adds profiling tasks")
        ->group(model_group);
    add("--property", compile.properties, "KEY=VALUE",
        "An OpenVINO property, as in PERFORMANCE_HINT=THROUGHPUT");
    add("--parameter", compile.parameters, "KEY=VALUE",
        "A parameter of the compiler, as in dma-profiling=true");
    add("--openvino", compile.release, "RELEASE", "The release of OpenVINO whose compiler to use");
}

CLI::Option* add_platform_option(CLI::App& command, WorkloadChoice& choice) {
    const std::string help = fmt::format("One of {} (default: that of --config, or {})", platform_list(),
                                         number(encoded_platform));
    return command.add_option("--platform", choice.platform, help)->type_name("P");
}

void add_length_options(CLI::App& command, GenerationChoice& choice) {
    for (const LengthOption& option : std::span(length_options).first(2))
        add_length_option(command, option, choice);
}

void add_generation_options(CLI::App& command, GenerationChoice& choice) {
    for (const LengthOption& option : length_options) add_length_option(command, option, choice);
    for (const WordOption& option : word_options()) add_word_option(command, option, "", choice);
}

CLI::Option* add_word_option(CLI::App& command, const WordOption& option, const std::string& suffix,
                             GenerationChoice& choice) {
    const std::string words = fmt::format("{}", fmt::join(option.words, ", "));
    const auto take = [&option, &choice, words](const std::string& typed) {
        choice.*option.value = option.word_for(typed).value_or("");
        if ((choice.*option.value).empty())
            refuse("--{} is one of {}, not {}", option.name, words, in_quotes(typed));
    };
    return command
        .add_option_function<std::string>(fmt::format("--{}{}", option.name, suffix), take,
                                          fmt::format("{}: {}", option.help, words))
        ->type_name("WORD")
        ->group(language_group);
}

void add_blob_index_option(CLI::App& command, std::optional<int>& index) {
    command.add_option("--blob", index, "Which blob of a file that holds several, from 0")->type_name("N");
}

CLI::Option* add_shape_option(CLI::App& command, std::vector<std::string>& shapes) {
    return command.add_option("--shape", shapes, "Fix an input's dynamic sizes, as in image=1x3x224x224")
        ->type_name("[NAME=]SIZES")
        ->allow_extra_args(false);
}

void add_config_options(CLI::App& command, ConfigChoice& choice) {
    command.add_option("--config", choice.name_or_file, "The chip: a built-in name or a YAML file")
        ->type_name("NAME_OR_FILE");
    command.add_option("--set", choice.overrides, "Change one parameter, as in dpu.clock_mhz=1400")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
}

std::vector<std::string> files_read(const Workload& workload, const WorkloadChoice& choice) {
    std::vector<std::string> files = workload.files();
    files.push_back(choice.config.name_or_file);
    return files;
}

}  // namespace vpu
