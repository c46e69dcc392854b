#include "sim/input/tensor_files.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace vpu {

std::string safe_file_name(std::string_view name) {
    constexpr std::size_t longest = 200;
    const auto continues_character = [&](std::size_t at) {
        return at < name.size() && (name[at] & 0xC0) == 0x80;
    };
    std::size_t size = std::min(name.size(), longest);
    while (size > 0 && continues_character(size)) --size;

    std::string safe(name.substr(0, size));
    std::ranges::replace_if(
        safe, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
    // These would be a hidden file, and an option to other programs.
    if (safe.empty() || safe.front() == '.' || safe.front() == '-') safe.replace(0, 1, 1, '_');
    return safe;
}

std::vector<std::string> output_paths(const std::vector<std::string>& names,
                                      const std::filesystem::path& folder) {
    // A name that is safe as it is keeps its file, wherever it stands in the list.
    const std::set<std::string> reserved(names.begin(), names.end());

    std::set<std::string> taken;
    std::vector<std::string> paths;
    for (const std::string& name : names) {
        const std::string safe = safe_file_name(name);
        std::string stem = safe;
        for (int copy = 2; (stem != name && reserved.contains(stem)) || !taken.insert(stem).second; ++copy)
            stem = fmt::format("{}-{}", safe, copy);
        paths.push_back(folder / (stem + ".npy"));
    }
    return paths;
}

}  // namespace vpu
