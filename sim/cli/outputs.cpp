#include "sim/cli/outputs.h"

#include <filesystem>

#include "models/support/error.h"
#include "sim/io/output.h"

namespace vpu {
namespace {

bool is_same_file(const std::string& a, const std::string& b) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    if (a == "-" || b == "-") return a == b;
    if (fs::exists(a, ignored)) return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
    return fs::absolute(a, ignored).lexically_normal() == fs::absolute(b, ignored).lexically_normal();
}

}  // namespace

const std::string& Outputs::add(CLI::App& command, const std::string& option, const std::string& what) {
    Output& output = outputs_.emplace_back(Output{option});
    command.add_option(option, output.path, "Write " + what + " (- is standard output)")
        ->type_name("FILE")
        ->check([](const std::string& path) { return path.empty() ? "the file name is empty" : ""; });
    return output.path;
}

void Outputs::check(const std::vector<std::string>& inputs) const {
    for (auto output = outputs_.begin(); output != outputs_.end(); ++output) {
        if (output->path.empty()) continue;
        check_output(output->path);
        for (const std::string& input : inputs) {
            if (!input.empty() && is_same_file(output->path, input))
                refuse("{} would overwrite the input {}", output->option, input);
        }
        for (auto earlier = outputs_.begin(); earlier != output; ++earlier) {
            if (!earlier->path.empty() && is_same_file(output->path, earlier->path)) {
                refuse("{} and {} both write to {}", earlier->option, output->option,
                       output->path == "-" ? "standard output" : output->path);
            }
        }
    }
}

bool Outputs::takes_stdout() const {
    return std::ranges::any_of(outputs_, [](const Output& output) { return output.path == "-"; });
}

}  // namespace vpu
