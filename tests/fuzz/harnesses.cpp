#include "fuzz/harnesses.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "models/dma/dma_timing.h"
#include "models/dpu/dpu_timing.h"
#include "models/isa/fifo_write.h"
#include "models/shave/shave_call.h"
#include "models/shave/shave_timing.h"
#include "sim/compiler/graph/graph_level.h"
#include "sim/input/parameters.h"
#include "sim/input/schedule.h"
#include "sim/io/yaml.h"
#include "sim/study/cost.h"
#include "support/scratch_folder.h"

// SystemC's library needs this to link. No harness starts the kernel.
extern "C" int sc_main(int /*argc*/, char** /*argv*/) { return 0; }

namespace vpu::fuzz {
namespace {

const NpuParameters& defaults(Platform platform) {
    static std::map<Platform, NpuParameters> loaded;
    if (!loaded.contains(platform)) loaded.emplace(platform, load_parameters(platform, {}));
    return loaded.at(platform);
}

void cost(const DmaDescriptor& dma, const NpuParameters& npu) { dma_cost(dma, npu.dma, npu.fabric_mhz); }

void cost(const DpuInvariant& invariant, const DpuVariant& variant, const NpuParameters& npu) {
    dpu_cost(workload_of(invariant, variant, 0.5, 0.5), npu.dpu, npu.ppe);
}

std::string as_file(Bytes input) {
    static const std::string file = [] {
        const auto working_folder = std::filesystem::current_path();
        static const ScratchFolder scratch;
        const auto path = std::filesystem::absolute("input");
        std::filesystem::current_path(working_folder);  // libFuzzer's own paths may be relative
        return path.string();
    }();
    std::ofstream(file, std::ios::binary) << std::string(input.begin(), input.end());
    return file;
}

/// A made-up name must not lead the reader to a file outside the scratch folder.
bool extends_a_path(const std::string& file) {
    const YamlNode root = YamlNode::read_file(file);
    const YamlNode* base = root.find("extends");
    return base != nullptr && base->text().find_first_of("/\\~") != std::string::npos;
}

}  // namespace

void container(Bytes input) {
    // The length picks the partition, so that a seed is a file as it stands.
    const auto choice = input.size() % 4 == 3 ? std::optional(1) : std::nullopt;
    load_blob({input.begin(), input.end()}, "input", choice);
}

void elf(Bytes input) {
    const Blob blob = load_blob({input.begin(), input.end()}, "input");
    const NpuParameters& npu = defaults(blob.platform);
    const DdrReader read = [&](Address address, std::size_t size) {
        return blob.ddr.try_read(address, size);
    };
    for (const ScheduledTask& task : read_schedule(blob).tasks) {
        const auto& work = task.event.work;
        describe(task.event);
        if (const auto* dma = std::get_if<DmaWork>(&work)) cost(*dma->descriptor, npu);
        if (const auto* dpu = std::get_if<DpuWork>(&work)) cost(*dpu->invariant, *dpu->variant, npu);
        if (const auto* shave = std::get_if<ShaveWork>(&work))
            shave_cost(blob.platform, *shave->call, read, npu.shave, 1);
    }
}

void descriptor(Bytes input) {
    const auto take = [&input](std::size_t count) {
        std::vector<std::uint8_t> record(count);
        const std::size_t present = std::min(count, input.size());
        std::copy_n(input.begin(), present, record.begin());
        input = input.subspan(present);
        return record;
    };
    const DdrReader read = [&input](Address address, std::size_t size) {
        const std::size_t offset = address % page_bytes;
        return offset <= input.size() && size <= input.size() - offset ? input.subspan(offset, size)
                                                                       : Bytes{};
    };
    const Platform platform = platforms.at(take(1)[0] % platforms.size());
    const auto kind = static_cast<EngineKind>(take(1)[0] % 3);
    const NpuParameters& npu = defaults(platform);

    if (kind == EngineKind::dma) {
        const DmaDescriptor dma = decode_dma(platform, take(dma_descriptor_bytes(platform)));
        role_of(platform, dma);
        cost(dma, npu);
        if (dma.destination.at.memory == Memory::registers) fifo_writes(dma, read);
    } else if (kind == EngineKind::dpu) {
        const DpuInvariant invariant = decode_invariant(platform, take(dpu_invariant_bytes(platform)));
        cost(invariant, decode_variant(platform, take(dpu_variant_bytes(platform)), invariant), npu);
    } else {
        const auto range = take(shave_range_bytes(platform));
        const ShaveInvocation invocation =
            decode_invocation(platform, take(shave_invocation_bytes(platform)));
        ShaveCall call = read_call(platform, invocation, range, read);
        // No input has the code of a known kernel. These walk their tensors in every way.
        for (const char* kernel : {"", "eltwise_mul", "mvn1_sum", "reduce_sum", "gather", "softmax", "mvn1",
                                   "interpolate", "max_pool", "topk_dma", "nms", "matmul", "convolution",
                                   "lstm_dpu", "attention_dma", "dft", "embedding_bag_packed_sum"}) {
            call.kernel = kernel;
            shave_cost(platform, call, read, npu.shave, 1);
        }
    }
}

void config(Bytes input) {
    const std::string file = as_file(input);
    if (extends_a_path(file)) return;
    const NpuParameters npu = load_parameters({file});
    const DmaStream stream{.at = {Memory::ddr}, .run_bytes = 24, .loops = {{{100, 64}}}};
    cost({.source = stream, .destination = stream}, npu);
    dpu_cost({.input = {56, 56, 64}, .output = {56, 56, 64}}, npu.dpu, npu.ppe);
}

void csv(Bytes input) { cost_table(as_file(input), {}); }

void onnx(Bytes input) { dump(compiler::read_graph(as_file(input), {}, {})); }

}  // namespace vpu::fuzz
