#include <fmt/format.h>

#include <algorithm>

#include "models/support/error.h"
#include "sim/compiler/driver/driver.h"
#include "sim/sweep/fingerprint.h"
#include "sim/sweep/subject.h"

namespace vpu {
namespace {

/// An ONNX model. It is lowered once, and scheduled for each point's chip.
class ModelSubject : public Subject {
public:
    ModelSubject(const std::string& path, const SubjectOptions& options)
        : path_(path),
          options_(options),
          target_(compiler::choose_target(options.config)),
          model_(compiler::lower_model({path, options.shapes}, {})) {}

    [[nodiscard]] std::vector<std::string> files() const override { return model_.files; }

    [[nodiscard]] std::string fingerprint() const override {
        NpuParameters chip = target_.chip;
        std::string parts = fmt::format("{} {} {} {}", options_.requests.value_or(1), target_.tiles,
                                        fmt::join(options_.shapes, " "), config_to_yaml(table_of(chip)));
        for (const std::string& file : model_.files) parts += fingerprint_of_file(file);
        return parts;
    }

    Outcome measure(std::span<const Setting> settings) override {
        apply_settings(settings, table_of(target_.chip));
        if (std::ranges::count(settings, "tiles", &Setting::key) != 0) target_.tiles = target_.chip.tiles;
        compiler::check_target(target_);
        const std::string image = compiler::compile(model_.network, target_, {});
        Blob blob = load_blob({image.begin(), image.end()}, path_);
        target_.chip.tiles = target_.tiles;  // the point is the chip that the model was compiled for
        return measure_blob(blob, target_.chip, options_.requests.value_or(1));
    }

private:
    std::string path_;
    SubjectOptions options_;
    compiler::Target target_;
    compiler::LoweredModel model_;
};

}  // namespace

std::unique_ptr<Subject> open_model_subject(const std::string& path, const SubjectOptions& options) {
    if (options.blob_index) refuse("{}: --blob is for files of blobs, and this is a model to compile", path);
    return std::make_unique<ModelSubject>(path, options);
}

}  // namespace vpu
