#include "sim/compiler/driver/driver.h"

#include "sim/compiler/driver/options.h"
#include "sim/compiler/graph/graph_level.h"
#include "sim/compiler/image/image_level.h"
#include "sim/compiler/instructions/instruction_level.h"
#include "sim/compiler/management/management_level.h"
#include "sim/compiler/tiles/tile_level.h"

namespace vpu::compiler {
namespace {

Network lower_graph(const Graph& graph, const Source& source, const PassChoice& passes) {
    return naming_file(source.path, [&] { return lower_to_instructions(graph, passes); });
}

ManagedProgram managed_program(const Network& network, const Target& target, const PassChoice& passes) {
    return manage(schedule_on_tiles(network, target.chip, target.tiles, passes), target.chip,
                  target.full_management ? Management::full : Management::partial, passes);
}

}  // namespace

LoweredModel lower_model(const Source& source, const PassChoice& passes) {
    const Graph graph = read_graph(source.path, parse_shapes(source.shapes), passes);
    LoweredModel model{lower_graph(graph, source, passes), graph.weight_files};
    model.files.push_back(source.path);
    return model;
}

std::string compile(const Network& network, const Target& target, const PassChoice& passes) {
    return write_image(managed_program(network, target, passes));
}

std::string dump_level(Level level, const Source& source, const Target& target, const PassChoice& passes) {
    const Graph graph = read_graph(source.path, parse_shapes(source.shapes), passes);
    if (level == Level::graph && graph.unsupported.empty()) return dump(graph);
    const Network network = lower_graph(graph, source, passes);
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

}  // namespace vpu::compiler
