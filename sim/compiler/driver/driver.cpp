#include "sim/compiler/driver/driver.h"

#include <fmt/format.h>

#include "models/support/error.h"
#include "sim/compiler/driver/options.h"
#include "sim/compiler/graph/graph_level.h"
#if __has_include("sim/compiler/instructions/instruction_level.h")
#include "sim/compiler/instructions/instruction_level.h"
#define HAS_L4
#endif
#if __has_include("sim/compiler/tiles/tile_level.h")
#include "sim/compiler/tiles/tile_level.h"
#define HAS_L3
#endif
#if __has_include("sim/compiler/image/image_level.h") && defined(HAS_L3)
#include "sim/compiler/image/image_level.h"
#include "sim/compiler/management/management_level.h"
#define HAS_L1
#endif

namespace vpu::compiler {
namespace {

Network lower_graph(const Graph& graph, const std::string& path, [[maybe_unused]] const PassChoice& passes) {
    std::string others;
    try {
#ifdef HAS_L4
        Network network = lower_to_instructions(graph, passes);
        if (graph.unsupported.empty()) return network;
#endif
    } catch (const BadInput& error) {
        if (graph.unsupported.empty()) refuse("{}: {}", path, error.what());
        others = fmt::format("\n{}", error.what());
    }
    refuse("{}: these nodes are not supported:\n  {}{}", path, fmt::join(graph.unsupported, "\n  "), others);
}

#ifdef HAS_L1
ManagedProgram managed_program(const Network& network, const Target& target, const PassChoice& passes) {
    return manage(schedule_on_tiles(network, target.chip, target.tiles, passes), target.chip,
                  target.full_management ? Management::full : Management::partial, passes);
}
#endif

}  // namespace

LoweredModel lower_model(const Source& source, const PassChoice& passes) {
    const Graph graph = read_graph(source.path, parse_shapes(source.shapes), passes);
    LoweredModel model{lower_graph(graph, source.path, passes), graph.weight_files};
    model.files.push_back(source.path);
    return model;
}

std::string compile([[maybe_unused]] const Network& network, [[maybe_unused]] const Target& target,
                    [[maybe_unused]] const PassChoice& passes) {
#ifdef HAS_L1
    return write_image(managed_program(network, target, passes));
#else
    refuse("this build lacks the lower levels");
#endif
}

std::string dump_level(Level level, const Source& source, [[maybe_unused]] const Target& target,
                       const PassChoice& passes) {
    const Graph graph = read_graph(source.path, parse_shapes(source.shapes), passes);
    if (level == Level::graph && graph.unsupported.empty()) return dump(graph);
    const Network network = lower_graph(graph, source.path, passes);
#ifdef HAS_L4
    if (level == Level::instructions) return dump(network);
#endif
#ifdef HAS_L3
    if (level == Level::tiles) return dump(schedule_on_tiles(network, target.chip, target.tiles, passes));
#endif
#ifdef HAS_L1
    const ManagedProgram managed = managed_program(network, target, passes);
    return level == Level::management ? dump(managed) : dump_image(managed);
#else
    refuse("this build lacks the lower levels");
#endif
}

std::vector<LevelPass> all_passes() {
    std::vector<LevelPass> all;
    const auto add = [&](Level level, std::span<const Pass> passes) {
        for (const Pass& pass : passes) all.push_back({level, pass});
    };
    add(Level::graph, graph_passes());
#ifdef HAS_L4
    add(Level::instructions, instruction_passes());
#endif
#ifdef HAS_L3
    add(Level::tiles, tile_passes());
#endif
#ifdef HAS_L1
    add(Level::management, management_passes());
#endif
    return all;
}

bool is_source_model(const std::string& path) { return holds_graph(path); }

}  // namespace vpu::compiler
