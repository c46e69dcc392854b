#include <algorithm>
#include <filesystem>

#include "models/support/error.h"
#include "sim/compiler/driver/driver.h"
#include "sim/io/text.h"
#include "sim/io/yaml.h"

namespace vpu::compiler {
namespace {

/// Intel's compiler chooses as many for the stock chip.
constexpr int usual_tiles = 4;

/// The config must have been read before, so that its chain of files is known to end.
bool states_tiles(const ConfigChoice& config) {
    for (const std::string_view assignment : config.overrides) {
        if (fold_name(trim_blanks(assignment.substr(0, assignment.find('=')))) == "tiles") return true;
    }
    const std::vector<std::string> built_in = built_in_configs();
    std::string name = config.name_or_file, path = name;
    while (std::ranges::count(built_in, name) == 0) {
        const YamlNode file = YamlNode::read_file(path);
        const YamlNode* extends = file.find("extends");
        if (file.find("tiles") != nullptr || extends == nullptr) return true;
        name = extends->text();
        path = extends->file_path();
    }
    return false;
}

}  // namespace

void check_target(const Target& target) {
    const NpuParameters& chip = target.chip;
    if (!traits(static_cast<Platform>(chip.platform)).has_encoders)
        refuse(
            "the compiler targets platform {} and later, and the config is for {}; --platform asks for "
            "Intel's "
            "compiler",
            number(encoded_platform), chip.platform);
    if (target.tiles > chip.tiles) refuse("--tiles is {}, and the config has {}", target.tiles, chip.tiles);
    if (target.tiles > max_tiles) refuse("a blob can use up to {} tiles, not {}", max_tiles, target.tiles);
}

Target choose_target(ConfigChoice config, std::optional<int> tiles) {
    if (config.name_or_file.empty()) config.name_or_file = std::to_string(number(encoded_platform));
    Target target{.chip = load_parameters(config)};
    const NpuParameters& chip = target.chip;

    // A config that came through a pipe cannot be read again.
    const bool is_piped = config.name_or_file == "-" || std::filesystem::is_fifo(config.name_or_file);
    target.tiles = tiles                              ? *tiles
                   : is_piped || states_tiles(config) ? chip.tiles
                                                      : std::min(chip.tiles, usual_tiles);
    check_target(target);
    return target;
}

}  // namespace vpu::compiler
