#pragma once

#include <optional>

#include "sim/compiler/ir/network.h"
#include "sim/compiler/ir/passes.h"
#include "sim/input/parameters.h"

// Takes a model through the compiler's levels.
namespace vpu::compiler {

enum class Level : std::uint8_t { image = 1, management, tiles, instructions, graph };

struct Source {
    std::string path;
    std::vector<std::string> shapes;  ///< each as `--shape` takes it
};

struct Target {
    NpuParameters chip;
    int tiles = 0;  ///< that the blob uses
    bool full_management = true;
};

/// Refuses what the compiler cannot target.
void check_target(const Target& target);

/// Without `tiles`, a blob uses as many as the user's config or overrides give the chip, and otherwise four.
Target choose_target(ConfigChoice config, std::optional<int> tiles = std::nullopt);

/// A model at the last level that does not depend on the chip.
struct LoweredModel {
    Network network;
    std::vector<std::string> files;  ///< the model's own, and those of its weights
};

/// Refuses a model with unsupported nodes, and lists them all.
LoweredModel lower_model(const Source& source, const PassChoice& passes);

/// The bytes of the blob.
std::string compile(const Network& network, const Target& target, const PassChoice& passes);

/// Compiles as far as that level, and gives its readable form.
std::string dump_level(Level level, const Source& source, const Target& target, const PassChoice& passes);

struct LevelPass {
    Level level;
    Pass pass;
};

/// In the order of the levels, from the graph down.
std::vector<LevelPass> all_passes();

}  // namespace vpu::compiler
