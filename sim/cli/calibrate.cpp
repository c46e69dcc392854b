#include <filesystem>

#include "models/support/error.h"
#include "sim/cli/number_option.h"
#include "sim/cli/outputs.h"
#include "sim/cli/token_options.h"
#include "sim/io/output.h"
#include "sim/serve/probing.h"
#include "sim/study/calibration.h"

namespace vpu {
namespace {

class Calibrate {
public:
    explicit Calibrate(CLI::App& command)
        : config_(outputs_.add(command, "-o,--output", "the fitted config")), token_(command, "Remote") {
        command.add_option("ROWS", request_.files,
                           "CSV files of measured networks, DPU variants or DMA transfers");
        command
            .add_option("--platform", request_.platform, "Fit the rows of this one (default: the only one)")
            ->type_name("P");
        command
            .add_option("--config", request_.config,
                        "The chip to start from (default: the processor's or the platform's)")
            ->type_name("NAME_OR_FILE");
        command.add_option("--fit", request_.fitted_keys, "Fit only these keys, in which * matches anything")
            ->type_name("KEY")
            ->allow_extra_args(false);
        command.add_option("--keep", request_.kept_keys, "Leave these keys as they are")
            ->type_name("KEY")
            ->allow_extra_args(false);
        command
            .add_option("--folds", request_.folds,
                        "Parts for cross-validation, or 0 for none; networks are left out one at a time")
            ->transform(integer_between(0, 1000))
            ->capture_default_str();
        command
            .add_option("--blobs", request_.blob_folder,
                        "Where the paths of networks start (default: the file's folder)")
            ->type_name("DIR");
        command.add_option("--plots", plot_folder_, "Draw predictions against measurements into this folder")
            ->type_name("DIR");
        CLI::Option* target =
            command.add_option("--target", target_, "Measure the probes on this 'serve --device NPU'");
        target->type_name("http://HOST:PORT")->group("Remote");
        command
            .add_option("--rows", rows_,
                        "Save those measurements here (default: CHIP.rows.csv beside CHIP.yaml)")
            ->type_name("FILE")
            ->group("Remote");
        for (const char* option : {"--rows", "--token", "--token-file"})
            command.get_option(option)->needs(target);
    }

    ExitStatus operator()() {
        if (request_.files.empty() && target_.empty())
            refuse("calibrate needs files of rows, or a board with --target");
        if (request_.folds == 1) refuse("--folds must be 0, or 2 or more");
        if (!plot_folder_.empty()) outputs_.add_folder("--plots", plot_folder_);
        if (!target_.empty()) outputs_.add_implied("--rows", rows_path());
        std::vector<std::string> inputs = request_.files;
        inputs.insert(inputs.end(), {request_.config, token_.file()});
        outputs_.check(inputs);

        if (!target_.empty()) measure_board();
        const Calibration calibration = calibrate(request_);
        if (!plot_folder_.empty()) {
            make_folder(plot_folder_);
            for (const auto& [name, svg] : calibration.plots)
                write_output(std::filesystem::path(plot_folder_) / name, svg);
        }
        if (!config_.empty()) write_output(config_, calibration.config_at(config_));
        if (!outputs_.takes_stdout()) write_output("-", calibration.errors_text);
        return ExitStatus::fine;
    }

private:
    [[nodiscard]] std::string rows_path() const {
        if (rows_ == "-" || (rows_.empty() && (config_.empty() || config_ == "-")))
            refuse("--target needs a file for its measurements; give one with --rows, or a config with -o");
        return rows_.empty() ? std::filesystem::path(config_).replace_extension(".rows.csv").string() : rows_;
    }

    /// The rows are saved before the fit, so that none of its failures costs them.
    void measure_board() {
        check_files(request_);
        RemoteServer server(target_, token_.read());
        if (!server.board())
            refuse("{} simulates; calibrate needs one that was started with --device NPU", server.name());
        const std::string& platform = server.board()->platform;
        if (const int chosen = chosen_platform(request_); chosen != 0 && std::to_string(chosen) != platform)
            refuse("--platform or --config is for NPU {}, and the board has NPU {}", chosen, platform);
        write_output(rows_path(), measure_probes(server));
        tell(fmt::format("the measurements are saved in {}", rows_path()));
        if (server.board()->is_virtual) tell("that board's NPU is virtual, so they are not of silicon");
        request_.files.push_back(rows_path());
        request_.platform = platform;
    }

    CalibrationRequest request_;
    std::string plot_folder_, target_, rows_;
    Outputs outputs_;
    const std::string& config_;
    TokenOptions token_;
};

}  // namespace

Action calibrate_command(CLI::App& command) { return make_action<Calibrate>(command); }

}  // namespace vpu
