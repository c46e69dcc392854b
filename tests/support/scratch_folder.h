#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>

namespace vpu {

/// A fresh folder that is the working directory for as long as this object lives.
class ScratchFolder {
public:
    ScratchFolder() {
        if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
        std::filesystem::current_path(path_);
    }

    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::current_path(before_, ignored);
        std::filesystem::remove_all(path_, ignored);
    }

    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    void write(const std::string& name, std::string_view bytes) const {
        const std::filesystem::path file = path_ + '/' + name;
        std::filesystem::create_directories(file.parent_path());
        std::ofstream(file, std::ios::binary) << bytes;
    }

    [[nodiscard]] std::string read(const std::string& name) const {
        std::ifstream file(path_ + '/' + name, std::ios::binary);
        return {std::istreambuf_iterator<char>(file), {}};
    }

    [[nodiscard]] auto file_count() const {
        return std::distance(std::filesystem::directory_iterator(path_), {});
    }

private:
    std::filesystem::path before_ = std::filesystem::current_path();
    std::string path_ = std::filesystem::temp_directory_path() / "vpu-sim-test-XXXXXX";
};

}  // namespace vpu
