#include "sim/compiler/driver/driver.h"

#include <fmt/format.h>

#include "models/support/error.h"
#include "sim/compiler/driver/options.h"
#include "sim/compiler/graph/graph_level.h"
#include "sim/compiler/image/image_level.h"
#include "sim/compiler/instructions/instruction_level.h"
#include "sim/compiler/management/management_level.h"
#include "sim/compiler/tiles/tile_level.h"

namespace vpu::compiler {
namespace {

/// The nodes that L5 left out and those that L4 refuses make one list.
Network lower_graph(const Graph& graph, const std::string& path, const PassChoice& passes) {
    std::string refused;
    try {
        Network network = lower_to_instructions(graph, passes);
        if (graph.unsupported.empty()) return network;
    } catch (const BadInput& error) {
        if (graph.unsupported.empty()) refuse_at(path, error);
        refused = error.what();
        refused.erase(0, refused.find('\n'));
    }
    refuse("{}: these nodes cannot be compiled:\n  {}{}", path, fmt::join(graph.unsupported, "\n  "),
           refused);
}

ManagedProgram managed_program(const Network& network, const Target& target, const PassChoice& passes) {
    return manage(schedule_on_tiles(network, target.chip, target.tiles, passes), target.chip,
                  target.full_management ? Management::full : Management::partial, passes);
}

}  // namespace

LoweredModel lower_model(const Source& source, const PassChoice& passes) {
    const Graph graph = read_graph(source.path, parse_shapes(source.shapes), passes);
    LoweredModel model{lower_graph(graph, source.path, passes), graph.weight_files};
    model.files.push_back(source.path);
    return model;
}

std::string compile(const Network& network, const Target& target, const PassChoice& passes) {
    return write_image(managed_program(network, target, passes));
}

std::string dump_level(Level level, const Source& source, const Target& target, const PassChoice& passes) {
    const Graph graph = read_graph(source.path, parse_shapes(source.shapes), passes);
    if (level == Level::graph && graph.unsupported.empty()) return dump(graph);
    const Network network = lower_graph(graph, source.path, passes);
    if (level == Level::instructions) return dump(network);
    if (level == Level::tiles) return dump(schedule_on_tiles(network, target.chip, target.tiles, passes));
    const ManagedProgram managed = managed_program(network, target, passes);
    return level == Level::management ? dump(managed) : dump_image(managed);
}

std::vector<LevelPass> all_passes() {
    std::vector<LevelPass> all;
    const auto add = [&](Level level, std::span<const Pass> passes) {
        for (const Pass& pass : passes) all.push_back({level, pass});
    };
    add(Level::graph, graph_passes());
    add(Level::instructions, instruction_passes());
    add(Level::tiles, tile_passes());
    add(Level::management, management_passes());
    return all;
}

bool is_source_model(const std::string& path) { return holds_graph(path); }

}  // namespace vpu::compiler
