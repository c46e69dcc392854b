#include "sim/session/values/init_schedules.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/mapped_file.h"
#include "sim/io/naming.h"
#include "sim/session/values/computation.h"

namespace vpu {
namespace {

SharedBytes map_named(const std::string& path) {
    return naming(path, [&] { return map_file(path); });
}

/// The number that follows `prefix` in the text.
std::optional<std::uint64_t> number_after(std::string_view prefix, std::string_view text) {
    const std::size_t at = text.find(prefix);
    std::uint64_t number = 0;
    if (at == text.npos) return std::nullopt;
    text.remove_prefix(at + prefix.size());
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
    return parsed.ec == std::errc{} ? std::optional(number) : std::nullopt;
}

/// The constants of the model, which an init schedule knows by their offsets.
class ModelWeights {
public:
    explicit ModelWeights(Bytes pool) : name_("the container's pool of weights"), file_{pool} {}

    explicit ModelWeights(std::filesystem::path path) {
        if (path.extension() == ".xml") path.replace_extension(".bin");
        if (path.extension() == ".onnx")
            refuse("--weights takes the file that holds an ONNX model's external data, not the model");
        file_ = map_named(name_ = path);
        std::error_code ignored;
        if (path.extension() == ".bin" && exists(path.replace_extension(".xml"), ignored))
            list_constants(path);
    }

    /// An export has no checksum of its weights, so the IR's list of constants is all that can tell.
    [[nodiscard]] bool is_checked() const { return !ir_name_.empty(); }

    [[nodiscard]] Bytes constant_for(const BlobTensor& input) const {
        const auto offset = number_after("vpux_ow_", input.name);
        if (!offset) refuse("its input '{}' names no place in the model's weights", input.name);
        const bool is_inside = *offset <= file_.bytes.size() && input.bytes <= file_.bytes.size() - *offset;
        if (!is_inside || (is_checked() && !constants_.contains({*offset, input.bytes}))) {
            refuse("it was compiled from other weights: {} has no constant of {} bytes at offset {}",
                   is_inside ? ir_name_ : name_, input.bytes, *offset);
        }
        return file_.bytes.subspan(*offset, input.bytes);
    }

private:
    void list_constants(const std::string& ir_path) {
        const SharedBytes ir = map_named(ir_name_ = ir_path);
        const std::string_view text = as_text(ir.bytes);
        for (std::size_t end = 0, at = 0; (at = text.find("<data ", end)) != text.npos;) {
            end = text.find('>', at);
            const std::string_view tag = text.substr(at, end - at);
            const auto offset = number_after(" offset=\"", tag), size = number_after(" size=\"", tag);
            if (offset && size) constants_.emplace(*offset, *size);
        }
    }

    std::string name_, ir_name_;
    SharedBytes file_;
    std::set<std::pair<std::uint64_t, std::uint64_t>> constants_;  ///< offset and size
};

void run_init_schedule(Blob init, const ModelWeights& weights, const NpuParameters& parameters, int threads,
                       Blob& main) {
    ThreadPool pool(threads);
    Computation computation(init, codec_named(parameters.dma.decompressor), pool, [](const TaskEvent&) {});
    computation.plan(parameters);
    naming(init.path, [&] {
        while (!init.inputs.empty())
            make_input_constant(init, init.inputs.size() - 1, weights.constant_for(init.inputs.back()));
        computation.load({}, 0);
        computation.repeat();
    });
    for (const BlobTensor& output : init.outputs) {
        const auto input = std::ranges::find(main.inputs, output.name, &BlobTensor::name);
        if (input == main.inputs.end()) continue;
        make_input_constant(main, input - main.inputs.begin(),
                            computation.memories().read_ddr(output.address, output.bytes));
    }
}

}  // namespace

void run_init_schedules(Blob& blob, const std::string& weights_path, const NpuParameters& parameters,
                        int threads) {
    if (std::ranges::none_of(blob.inputs, &BlobTensor::holds_weights)) {
        if (!weights_path.empty())
            blob.notices.emplace_back("The blob holds its weights, so --weights is ignored.");
        return;
    }
    if (blob.init_schedules.empty())
        refuse(
            "it is the main schedule of a weightless export; give the whole export, with its init schedules");
    if (weights_path.empty() && blob.weight_pool.empty()) {
        refuse(
            "it is a weightless export, so its outputs need the weights that it was compiled from; pass "
            "--weights MODEL.bin");
    }
    const ModelWeights weights =
        weights_path.empty() ? ModelWeights(blob.weight_pool) : ModelWeights(weights_path);
    for (int number = 0; const Bytes image : blob.init_schedules) {
        run_init_schedule(load_blob({image.begin(), image.end()}, fmt::format("init schedule {}", number++)),
                          weights, parameters, threads, blob);
    }
    if (const auto left = std::ranges::find_if(blob.inputs, &BlobTensor::holds_weights);
        left != blob.inputs.end())
        refuse("corrupt: no init schedule makes the weights '{}'", left->name);
    if (!weights_path.empty() && !weights.is_checked()) {
        blob.notices.push_back(
            fmt::format("With no IR beside {}, nothing shows that these are the weights that the export was "
                        "compiled from.",
                        weights_path));
    }
}

}  // namespace vpu
