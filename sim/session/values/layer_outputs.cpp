#include "sim/session/values/layer_outputs.h"

#include <algorithm>
#include <map>

#include "sim/session/values/pieces.h"

namespace vpu {
namespace {

using Tasks = std::vector<const TaskEvent*>;

/// A layer of the model may take several steps, such as a product and then a softmax.
bool is_same_step(const TaskEvent& a, const TaskEvent& b) {
    if (a.work.index() != b.work.index()) return false;
    if (const auto* shave = std::get_if<ShaveWork>(&a.work))
        return shave->call->kernel == std::get<ShaveWork>(b.work).call->kernel;
    const DpuInvariant& first = *std::get<DpuWork>(a.work).invariant;
    const DpuInvariant& second = *std::get<DpuWork>(b.work).invariant;
    return first.operation == second.operation && first.window == second.window &&
           first.output_type == second.output_type;
}

/// A DPU task with its variants, or a SHAVE invocation.
struct Writer {
    Tasks tasks;
    int turn = 0;
    std::optional<Piece> piece;

    [[nodiscard]] int tile() const { return tasks.front()->engine.unit; }
};

struct PendingLayer {
    std::map<Address, Writer> writers;  ///< in the blob's order
    std::size_t unread = 0;
};

Address writer_origin(const TaskEvent& task) {
    const auto* dpu = std::get_if<DpuWork>(&task.work);
    return dpu != nullptr ? dpu->invariant_origin : task.origin;
}

/// The writers of each layer's last step.
std::map<LayerIndex, PendingLayer> find_writers(const Computation& computation,
                                                const LabelsByOrigin& labels) {
    std::map<LayerIndex, Tasks> tasks_of;
    for (const auto& [task, counts, arithmetic] : computation.steps()) {
        const TaskLabel& label = labels.at(task.origin);
        if (label.purpose == Purpose::compute && task.engine.kind != EngineKind::dma)
            tasks_of[label.layer].push_back(&task);
    }
    std::map<LayerIndex, PendingLayer> layers;
    for (const auto& [index, tasks] : tasks_of) {
        PendingLayer& layer = layers[index];
        for (const TaskEvent* task : tasks) {
            if (is_same_step(*task, *tasks.back())) layer.writers[writer_origin(*task)].tasks.push_back(task);
        }
        std::array<int, max_tiles> turns{};
        for (auto& [origin, writer] : layer.writers) writer.turn = turns.at(writer.tile())++;
        layer.unread = layer.writers.size();
    }
    return layers;
}

/// Addresses order a tile's kernel outputs only if there is one tiling, since the next reuses the buffers.
bool has_known_order(const PendingLayer& layer) {
    return std::ranges::none_of(layer.writers, [](const auto& entry) {
        const Writer& writer = entry.second;
        return writer.tasks.front()->engine.kind == EngineKind::shave && writer.turn >= shaves_per_tile;
    });
}

std::vector<Piece> take_pieces_in_order(PendingLayer& layer) {
    std::vector<Writer*> writers;
    for (auto& [origin, writer] : layer.writers) writers.push_back(&writer);
    const auto place = [](const Writer* writer) {
        const auto* shave = std::get_if<ShaveWork>(&writer->tasks.front()->work);
        if (shave == nullptr) return std::tuple(writer->turn, writer->tile(), Address{0});
        return std::tuple(0, writer->tile(), shave->call->arguments.tensors.back().at.offset);
    };
    std::ranges::stable_sort(writers, {}, place);
    std::vector<Piece> pieces;
    for (Writer* writer : writers) {
        if (!writer->piece) continue;
        pieces.emplace_back(std::move(*writer->piece)).tensor.parts.front().turn = writer->turn;
    }
    return pieces;
}

std::vector<Shape> shapes_of_ports(const Blob& blob) {
    std::vector<Shape> shapes;
    for (const auto* ports : {&blob.outputs, &blob.inputs}) {
        for (const BlobTensor& port : *ports) {
            // The compiler gives every tensor four axes.
            Shape& shape = shapes.emplace_back(port.shape);
            while (shape.size() < 4) shape.insert(shape.begin(), 1);
        }
    }
    return shapes;
}

}  // namespace

void emit_layer_outputs(const Blob& blob, const Analysis& analysis, const LabelsByOrigin& labels,
                        Computation& computation, const std::function<void(const LayerOutput&)>& emit) {
    std::map<LayerIndex, PendingLayer> layers = find_writers(computation, labels);
    std::vector<Shape> whole_shapes = shapes_of_ports(blob);
    computation.inspect([&](const TaskEvent& task) {
        const auto found = layers.find(labels.at(task.origin).layer);
        if (found == layers.end()) return;
        auto& [index, layer] = *found;
        const auto writer = layer.writers.find(writer_origin(task));
        if (writer == layer.writers.end() || writer->second.tasks.back() != &task) return;

        if (task.engine.kind == EngineKind::dpu) {
            const Bytes record =
                blob.ddr.read(writer->first, dpu_invariant_bytes(blob.platform), "an invariant");
            writer->second.piece = read_dpu_piece(writer->second.tasks, record, computation.memories());
        } else {
            writer->second.piece = read_shave_piece(task, computation.memories());
        }
        if (--layer.unread > 0) return;

        const LayerOutput output{index, analysis.layers[index],
                                 assemble(take_pieces_in_order(layer),
                                          has_known_order(layer) ? whole_shapes : std::vector<Shape>())};
        if (output.tensors.size() == 1) whole_shapes.push_back(output.tensors.front().values.shape);
        emit(output);
        layers.erase(found);
    });
}

}  // namespace vpu
