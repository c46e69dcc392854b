#include "sim/cli/outputs.h"

#include <algorithm>
#include <filesystem>

#include "models/support/error.h"
#include "sim/input/operators/loading.h"
#include "sim/input/tensor_files.h"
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

/// An option whose value was forgotten takes the next option for it.
std::string name_problem(const std::string& path) {
    if (path.empty()) return "the file name is empty";
    return path.starts_with("--")
               ? fmt::format("a name is missing before {0}; if that is the name, write ./{0}", path)
               : "";
}

}  // namespace

const std::string& Outputs::add(CLI::App& command, const std::string& option, const std::string& what) {
    Output& output = outputs_.emplace_back(Output{option});
    command.add_option(option, output.path, "Write " + what + " (- is standard output)")
        ->type_name("FILE")
        ->check(name_problem);
    return output.path;
}

void Outputs::add_folder(const std::string& option, const std::string& path) {
    if (path == "-") refuse("{}: a folder cannot go to standard output", option);
    if (const std::string problem = name_problem(path); !problem.empty()) refuse("{}: {}", option, problem);
    check_folder(path);
    folders_.push_back(path);
}

/// Whether the file lies in a folder that is yet to be made: one of `folders_`, or one above them.
bool Outputs::awaits_folder(const std::string& path) const {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const fs::path parent = fs::absolute(path, ignored).lexically_normal().parent_path();
    return !fs::exists(parent, ignored) && std::ranges::any_of(folders_, [&](const std::string& folder) {
        const fs::path made = fs::absolute(folder, ignored).lexically_normal();
        return std::mismatch(parent.begin(), parent.end(), made.begin(), made.end()).first == parent.end();
    });
}

void Outputs::check(const std::vector<std::string>& inputs) const {
    std::vector<std::string> read = custom::loaded_files();
    read.insert(read.end(), inputs.begin(), inputs.end());
    for (auto output = outputs_.begin(); output != outputs_.end(); ++output) {
        if (output->path.empty()) continue;
        if (!awaits_folder(output->path)) check_output(output->path);
        for (const std::string& input : read) {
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
