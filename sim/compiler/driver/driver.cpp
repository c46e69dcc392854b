#include "sim/compiler/driver/driver.h"

#include "sim/compiler/driver/options.h"
#include "sim/compiler/driver/search.h"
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

Network for_chip(const Network& network, const Target& target, const PassChoice& passes) {
    return adapted_to(traits(static_cast<Platform>(target.chip.platform)), network, passes);
}

}  // namespace

LoweredModel lower_model(const Source& source, const PassChoice& passes) {
    const Graph graph = read_graph(source.path, parse_shapes(source.shapes), passes);
    LoweredModel model{lower_graph(graph, source, passes), graph.weight_files};
    model.files.push_back(source.path);
    return model;
}

std::string compile(const Network& network, const Target& target, const PassChoice& passes) {
    return fastest_schedule(for_chip(network, target, passes), target, passes).image;
}

std::string dump_level(Level level, const Source& source, const Target& target, const PassChoice& passes) {
    const Graph graph = read_graph(source.path, parse_shapes(source.shapes), passes);
    if (level == Level::graph && graph.unsupported.empty()) return dump(graph);
    const Network network = for_chip(lower_graph(graph, source, passes), target, passes);
    if (level == Level::instructions) return dump(network);
    const ManagedProgram managed = fastest_schedule(network, target, passes).managed;
    if (level == Level::tiles) return dump(managed.program);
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
    all.push_back({Level::tiles, try_smaller_chips});
    add(Level::management, management_passes());
    return all;
}

}  // namespace vpu::compiler
