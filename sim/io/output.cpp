#include "sim/io/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <system_error>

#include "models/support/error.h"
#include "sim/io/deferred_signals.h"

namespace vpu {
namespace {

struct OutputTarget {
    std::filesystem::path file;  ///< with links followed
    bool is_stream = false;
};

void refuse_write_error(std::string_view name, int error) {
    if (error != 0) refuse<HostFault>("cannot write {}: {}", name, std::generic_category().message(error));
}

OutputTarget find_output_target(const std::string& path) {
    namespace fs = std::filesystem;
    if (path.empty()) refuse("the name of a file to write is empty");
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (!fs::status_known(status)) refuse_write_error(path, error.value());
    if (fs::is_directory(status) || path.ends_with('/')) refuse("cannot write {}: it names a folder", path);
    if (fs::exists(status)) {
        if (access(path.c_str(), W_OK) != 0) refuse_write_error(path, errno);
        if (!fs::is_regular_file(status)) return {path, true};
    }

    for (fs::path file = path;;) {
        const fs::path named_folder = file.has_parent_path() ? file.parent_path() : ".";
        const fs::path folder = fs::canonical(named_folder, error);
        if (error || !fs::is_directory(folder, error)) {
            refuse("cannot write {}: there is no folder {}", path, named_folder.string());
        }
        // /dev/stdout and /dev/fd/3 lead here: the file is one that the shell holds open.
        if (folder.string().starts_with("/proc/") && fs::exists(status)) return {path, true};
        if (!fs::is_symlink(file, error)) {
            if (access(folder.c_str(), W_OK | X_OK) != 0) refuse_write_error(path, errno);
            return {file, false};
        }
        file = folder / fs::read_symlink(file, error);
    }
}

/// These return 0, or the error's number.
int write_all(int descriptor, std::string_view content) {
    while (!content.empty()) {
        const ssize_t written = write(descriptor, content.data(), content.size());
        if (written < 0 && errno != EINTR) return errno;
        if (written > 0) content.remove_prefix(static_cast<std::size_t>(written));
    }
    return 0;
}

int write_and_close(int descriptor, std::string_view content) {
    if (descriptor < 0) return errno;
    const int error = write_all(descriptor, content);
    return close(descriptor) != 0 && error == 0 ? errno : error;
}

int replace_file(const std::filesystem::path& file, std::string_view content) {
    const DeferredSignals deferred;
    std::filesystem::path temporary;
    int descriptor = -1;
    for (int attempt = 0; descriptor < 0; ++attempt) {
        temporary = file.parent_path() / fmt::format(".vpu-sim-{}-{}.tmp", getpid(), attempt);
        descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno != EEXIST) return errno;
    }
    if (struct stat old{}; stat(file.c_str(), &old) == 0) {
        // Best effort: only root may give a file away, and some file systems have no permissions.
        [[maybe_unused]] const int owner_kept = fchown(descriptor, old.st_uid, old.st_gid);
        fchmod(descriptor, old.st_mode & 0777);
    }
    int error = write_and_close(descriptor, content);
    if (error == 0 && std::rename(temporary.c_str(), file.c_str()) != 0) error = errno;
    if (error != 0) unlink(temporary.c_str());
    return error;
}

}  // namespace

void check_output(const std::string& path) {
    if (path != "-") find_output_target(path);
}

void write_output(const std::string& path, std::string_view content) {
    std::cout.flush();
    if (path == "-") {
        refuse_write_error("standard output", write_all(STDOUT_FILENO, content));
    } else if (const OutputTarget target = find_output_target(path); target.is_stream) {
        refuse_write_error(path,
                           write_and_close(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), content));
    } else {
        refuse_write_error(path, replace_file(target.file, content));
    }
}

void check_folder(const std::filesystem::path& folder) {
    namespace fs = std::filesystem;
    std::error_code error;
    fs::path existing = folder;
    while (!fs::exists(existing, error) && existing.has_relative_path()) existing = existing.parent_path();
    if (existing.empty()) existing = ".";
    if (!fs::is_directory(existing, error))
        refuse("cannot write to {}: {} is not a folder", folder.string(), existing.string());
    if (access(existing.c_str(), W_OK | X_OK) != 0)
        refuse("cannot write to {}: {}", folder.string(), std::generic_category().message(errno));
}

void make_folder(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) refuse<HostFault>("cannot make the folder {}: {}", folder.string(), error.message());
}

}  // namespace vpu
