#pragma once

#include <cstdlib>
#include <filesystem>

namespace vpu {

/// A new folder that only this user can enter, removed with the object.
class PrivateFolder {
public:
    /// Its name is `prefix` and some random letters.
    explicit PrivateFolder(const std::filesystem::path& prefix) {
        std::string name = prefix.string() + "XXXXXX";
        if (mkdtemp(name.data()) == nullptr)
            throw std::system_error(errno, std::generic_category(), "cannot make a temporary folder");
        path_ = name;
    }
    PrivateFolder(const PrivateFolder&) = delete;
    PrivateFolder& operator=(const PrivateFolder&) = delete;
    ~PrivateFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace vpu
