#include "sim/input/kernels/kernel_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "models/support/error.h"
#include "sim/io/descriptor.h"
#include "sim/io/output.h"
#include "sim/io/text_file.h"

namespace vpu {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view format_line = "# format: 1\n";
constexpr std::string_view releases_prefix = "# OpenVINO releases:";
constexpr std::size_t fingerprint_digits = 16;

/// Calls `take` with each row. The text is searched in place, so comments must come first and rows in order.
template <typename Take>
void for_each_row(std::string_view text, Take take) {
    if (text.empty()) return;
    if (!text.starts_with(format_line)) refuse("it does not start with '# format: 1'");
    // What is left of a name may be another kernel's.
    if (!text.ends_with('\n')) refuse("its last line is cut short");
    std::string_view previous;
    for (int number = 1; !text.empty(); ++number) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(line.size() + 1);
        if (line.starts_with('#') && previous.empty()) continue;
        const std::string_view key = line.substr(0, fingerprint_digits);
        if (line.find_first_not_of("0123456789abcdef") != fingerprint_digits || line[key.size()] != ' ' ||
            !is_kernel_name(line.substr(key.size() + 1)))
            refuse("line {} is not a fingerprint and a name", number);
        if (key <= previous) refuse("line {} is out of order", number);
        previous = key;
        take(key, line.substr(key.size() + 1));
    }
}

KernelFile parse(std::string_view text) {
    KernelFile file;
    if (const std::size_t start = text.find(releases_prefix); start != text.npos) {
        const std::string_view rest = text.substr(start + releases_prefix.size());
        std::istringstream words(std::string(rest.substr(0, rest.find('\n'))));
        file.releases.insert(std::istream_iterator<std::string>(words), {});
    }
    for_each_row(text, [&](std::string_view key, std::string_view name) {
        file.names.emplace(std::stoull(std::string(key), nullptr, 16), name);
    });
    return file;
}

std::string text_of(const KernelFile& file) {
    std::string text = fmt::format(
        "{}# From vpu-sim learn-kernels. Each row: the XXH3-64 of a kernel's code, its entry function.\n"
        "{} {}\n",
        format_line, releases_prefix, fmt::join(file.releases, " "));
    for (const auto& [fingerprint, name] : file.names) text += fmt::format("{:016x} {}\n", fingerprint, name);
    return text;
}

fs::path path_from(const char* variable) {
    const char* value = std::getenv(variable);
    return value == nullptr ? "" : value;
}

}  // namespace

bool is_kernel_name(std::string_view text) {
    constexpr std::size_t max_name_bytes = 128;
    const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    return !text.empty() && text.size() <= max_name_bytes && std::ranges::all_of(text, is_letter);
}

fs::path learned_kernels_path() {
    fs::path path = path_from("VPU_SIM_KERNELS");
    if (path.empty() && !path_from("XDG_CACHE_HOME").empty())
        path = path_from("XDG_CACHE_HOME") / "vpu-sim/kernels.txt";
    if (path.empty() && !path_from("HOME").empty()) path = path_from("HOME") / ".cache/vpu-sim/kernels.txt";
    std::error_code ignored;
    return fs::absolute(path, ignored);
}

std::string read_learned_kernels() {
    const fs::path path = learned_kernels_path();
    if (std::error_code ignored; !fs::exists(path, ignored)) return {};
    try {
        std::string text = read_text_file(path);
        for_each_row(text, [](std::string_view, std::string_view) {});
        return text;
    } catch (const BadInput& error) {
        refuse<HostFault>(
            "{} is not a sound table of learned kernels ({}); move it away or point VPU_SIM_KERNELS "
            "elsewhere, and run vpu-sim learn-kernels again",
            path.string(), error.what());
    }
}

void add_learned_kernels(KernelFile more) {
    const fs::path path = learned_kernels_path();
    if (path.empty()) refuse("there is no place for learned kernels: set HOME or VPU_SIM_KERNELS");
    make_folder(path.parent_path());

    // Two commands at once take turns. The lock is on the folder, since the file is replaced.
    const Descriptor folder(open(path.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
    flock(folder.get(), LOCK_EX);
    KernelFile file = parse(read_learned_kernels());
    file.releases.merge(more.releases);
    file.names.merge(more.names);
    write_output(path, text_of(file));
}

}  // namespace vpu
