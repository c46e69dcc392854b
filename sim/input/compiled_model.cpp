#include "sim/input/compiled_model.h"

#include <algorithm>
#include <map>

#include "models/support/error.h"
#include "sim/input/blob/containers/package_file.h"
#include "sim/input/package.h"
#include "sim/io/naming.h"

namespace vpu {

std::vector<Blob*> CompiledModel::blobs() const {
    std::vector<Blob*> all;
    for (const Part& part : parts) {
        if (part.on_npu()) all.push_back(part.blob.get());
    }
    return all;
}

std::optional<double> CompiledModel::npu_mac_percent() const {
    double on_npu = 0, all = 0;
    for (const Part& part : parts) {
        all += static_cast<double>(part.macs);
        on_npu += part.on_npu() ? static_cast<double>(part.macs) : 0;
    }
    const bool all_known =
        std::ranges::all_of(nodes, [](const PlacedNode& node) { return node.macs.has_value(); });
    return all_known && all > 0 ? std::optional(100 * on_npu / all) : std::nullopt;
}

std::vector<std::string> CompiledModel::operators_of(std::size_t part) const {
    std::map<std::string, int> counts;
    for (const PlacedNode& node : nodes) {
        if (node.runs && node.part == part) ++counts[node.type];
    }
    std::vector<std::string> types;
    types.reserve(counts.size());
    for (const auto& entry : counts) types.push_back(entry.first);
    std::stable_sort(types.begin(), types.end(),
                     [&](const auto& a, const auto& b) { return counts[a] > counts[b]; });
    return types;
}

std::int64_t CompiledModel::node_count(std::size_t part) const {
    return std::ranges::count_if(nodes,
                                 [&](const PlacedNode& node) { return node.runs && node.part == part; });
}

bool CompiledModel::is_output(const std::string& tensor) const {
    return std::ranges::count(outputs, tensor, &ModelPort::name) > 0;
}

bool CompiledModel::is_read_after(std::size_t part, const std::string& tensor, bool on_npu) const {
    return std::ranges::any_of(std::span(parts).subspan(part + 1), [&](const Part& later) {
        return later.on_npu() == on_npu && std::ranges::count(later.inputs, tensor) > 0;
    });
}

CompiledModel model_of(Blob blob) {
    CompiledModel model{blob.path};
    model.parts.push_back({std::make_shared<Blob>(std::move(blob))});
    return model;
}

CompiledModel model_borrowing(Blob& blob) {
    return {blob.path, {{std::shared_ptr<Blob>(std::shared_ptr<void>(), &blob)}}};
}

void refuse_compile_options(const std::string& path, const CompileChoice& compile) {
    if (const auto options = compile.options(); !options.empty())
        refuse("{}: {} is for a model that is still to be compiled", path, options.front());
}

CompiledModel load_model(const std::string& path, std::optional<int> blob_index, const CompileChoice& compile,
                         const std::function<CompileTarget()>& target) {
    const SharedBytes file = naming(path, [&] { return map_file(path); });
    if (source_format_of(path, file.bytes) != SourceFormat::none) {
        if (blob_index) refuse("{}: --blob is for files of blobs, and this is a model to compile", path);
        CompiledSource compiled = compile_source(path, compile, target());
        // If the blob is refused, the fault is its own and not the model's.
        Blob blob = load_blob(compiled.blob, fmt::format("{}, compiled into {} (which you may delete)", path,
                                                         compiled.cache_path));
        blob.path = path;
        CompiledModel model = model_of(std::move(blob));
        model.cache_path = std::move(compiled.cache_path);
        model.weight_files = std::move(compiled.weight_files);
        return model;
    }
    refuse_compile_options(path, compile);
    if (!is_package_file(file.bytes)) return model_of(load_blob(path, blob_index));
    CompiledModel package = read_package(file, path);
    if (!blob_index) return package;
    CompiledModel chosen = model_of(load_blob(path, blob_index));
    chosen.chip = std::move(package.chip);
    chosen.nodes = std::move(package.nodes);
    return chosen;
}

}  // namespace vpu
