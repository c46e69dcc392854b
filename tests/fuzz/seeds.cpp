// Usage: fuzz-seeds SOURCE_FOLDER OUTPUT_FOLDER
// Writes the first inputs of each harness into a folder of its name.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "fuzz/harnesses.h"
#include "models/isa/shave_layout.h"
#include "sim/blob/container_writers.h"
#include "sim/blob/image_writer.h"
#include "sim/input/schedule.h"

namespace vpu::fuzz {
namespace {

namespace fs = std::filesystem;

class Seeds {
public:
    explicit Seeds(fs::path folder) : folder_(std::move(folder)) {}

    void add(const std::string& harness, const std::string& content) {
        fs::create_directories(folder_ / harness);
        std::ofstream(folder_ / harness / std::to_string(++count_), std::ios::binary) << content;
    }

private:
    fs::path folder_;
    int count_ = 0;
};

std::string content_of(const fs::path& file) {
    std::ostringstream content;
    content << std::ifstream(file, std::ios::binary).rdbuf();
    return content.str();
}

std::set<fs::path> files_in(const fs::path& folder, const std::string& extension) {
    std::set<fs::path> files;
    for (const auto& entry : fs::directory_iterator(folder)) {
        if (entry.path().extension() == extension) files.insert(entry.path());
    }
    return files;
}

void add_containers(Seeds& seeds) {
    using namespace test;
    const std::string image = TestImage{.more_sections = {profiling_section()}}.bytes();
    const std::string exported = Export{}.of(image);
    const std::string pair = context_binary({{"a", exported}, {"b", exported}});
    for (const std::string& file :
         {image, exported, Export{.init_schedules = {image}, .batch = 2}.of(image),
          model_cache(exported, 256), context_binary({{"a", exported}}), pair, onnx_model({{"a", exported}}),
          onnx_model({{"a", ""}, {"b", pair}}), onnx_model({{"a", "a.bin", false}}),
          litert_model({litert_prefix(2) + exported}), litert_model({}) + exported}) {
        seeds.add("container", file);
    }
}

/// The example blobs run no SHAVE. These arguments are two tensors, their sizes and their strides.
std::string shave_records(Platform platform) {
    const TensorReferenceLayout& fields = tensor_reference;
    std::string tensor(fields.bytes, '\0');
    tensor[fields.is_static.byte] = tensor[fields.location.byte] = 1;
    tensor[fields.rank.byte] = tensor[fields.type.byte] = 2;
    tensor[fields.sizes.byte] = static_cast<char>(2 * fields.bytes);
    tensor[fields.strides.byte] = static_cast<char>(2 * fields.bytes + 8);
    const std::string sizes("\x10\0\0\0\x04\0\0\0", 8);
    return std::string(shave_range_bytes(platform) + shave_invocation_bytes(platform), '\0') + tensor +
           tensor + sizes + std::string(32, '\0');
}

/// The first few tasks of each engine.
void add_descriptors(const Blob& blob, Seeds& seeds) {
    const auto platform = static_cast<char>(std::ranges::find(platforms, blob.platform) - platforms.begin());
    const auto header = [platform](EngineKind kind) {
        return std::string{platform, static_cast<char>(kind)};
    };
    const auto record = [&blob](Address address, std::size_t size) {
        const Bytes bytes = blob.ddr.try_read(address, size);
        return std::string(bytes.begin(), bytes.end());
    };
    std::map<Engine, int> taken;
    for (const ScheduledTask& scheduled : read_schedule(blob).tasks) {
        const TaskEvent& task = scheduled.event;
        if (++taken[task.engine] > 8) continue;
        std::string seed = header(task.engine.kind);
        if (const auto* dpu = std::get_if<DpuWork>(&task.work)) {
            seed += record(dpu->invariant_origin, dpu_invariant_bytes(blob.platform));
            seed += record(task.origin, dpu_variant_bytes(blob.platform));
        } else {
            seed += record(task.origin, dma_descriptor_bytes(blob.platform));
        }
        seeds.add("descriptor", seed);
    }
    seeds.add("descriptor", header(EngineKind::shave) + shave_records(blob.platform));
}

void add_tables(Seeds& seeds) {
    seeds.add("csv",
              "arch,op,in_shape,out_shape,in_dtype,out_dtype,kernel,stride,pad_tblr,mpe_mode,out_layout,"
              "weight_sparsity,act_sparsity,output_write_tiles,isi,swizzle_in_w_out,wl_in_whc,wl_out_whc\n"
              "4000,CONV,1x64x16x16,1x32x16x16,u8,f16,3x3,1x1,1 1 1 1,CUBOID_8x16,NHWC,0.5,0.25,2,SplitOverH,"
              "5 5 0,16x8x64,16x8x32\n"
              "3720,DWCONV,1x32x9x9,1x32x4x4,f16,f16,3x3,2x2,0 0 0 0,CUBOID_16x16,NCHW,,,1,Clustering,,,\n");
    seeds.add("csv",
              "engine\tarch\top\tin_shape\tout_shape\tin_dtype\tmpe_mode\n"
              "DPU\t5010\tELTWISE\t1x16x4x4\t1x16x4x4\tf8\tCUBOID_4x16\n");
    seeds.add("csv", "arch,src_mem,dst_mem,bytes,fabric_mhz\n4000,DDR,CMX,4096,975\n");
    seeds.add("csv",
              "\xEF\xBB\xBFsep=;\r\nArch;Src Mem;Dst Mem;Bytes;Fabric MHz\r\n\"3720\";cmx;ddr;64;975,5\r\n");
}

void write_seeds(const fs::path& source, Seeds seeds) {
    add_containers(seeds);
    add_tables(seeds);
    for (const fs::path& file : files_in(source / "traces", ".blob")) {
        seeds.add("elf", content_of(file));
        add_descriptors(load_blob(file), seeds);
    }
    for (const fs::path& file : files_in(source / "configs" / "platforms", ".yaml")) {
        seeds.add("config", content_of(file));
        seeds.add("config",
                  fmt::format("format: 1\nextends: {}\ndpu: {{clock_mhz: &a 1e3}}\nddr.bandwidth_gb_s: *a\n",
                              file.stem().string()));
    }
}

}  // namespace
}  // namespace vpu::fuzz

int main(int argc, char* argv[]) try {
    if (argc != 3) throw std::invalid_argument("Usage: fuzz-seeds SOURCE_FOLDER OUTPUT_FOLDER");
    vpu::fuzz::write_seeds(argv[1], vpu::fuzz::Seeds(argv[2]));
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
