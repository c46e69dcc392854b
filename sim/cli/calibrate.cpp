#include <filesystem>

#include "models/support/error.h"
#include "sim/cli/number_option.h"
#include "sim/cli/outputs.h"
#include "sim/io/output.h"
#include "sim/study/calibration.h"

namespace vpu {
namespace {

class Calibrate {
public:
    explicit Calibrate(CLI::App& command)
        : config_(outputs_.add(command, "-o,--output", "the fitted config")) {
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
    }

    ExitStatus operator()() {
        if (request_.files.empty()) refuse("calibrate needs files of rows, or a board with --target");
        if (request_.folds == 1) refuse("--folds must be 0, or 2 or more");
        if (!plot_folder_.empty()) outputs_.add_folder("--plots", plot_folder_);
        std::vector<std::string> inputs = request_.files;
        inputs.push_back(request_.config);
        outputs_.check(inputs);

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
    CalibrationRequest request_;
    std::string plot_folder_;
    Outputs outputs_;
    const std::string& config_;
};

}  // namespace

Action calibrate_command(CLI::App& command) { return make_action<Calibrate>(command); }

}  // namespace vpu
