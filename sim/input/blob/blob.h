#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/isa/data_type.h"
#include "models/isa/platform.h"
#include "models/memory/ddr_image.h"
#include "sim/input/blob/mapped_file.h"

namespace vpu {

/// A tensor as the compiler and the OpenVINO model know it, which a driver passes on.
struct TensorIdentity {
    std::string internal_name, node_name;
    std::vector<std::string> names;
    std::vector<std::int64_t> node_shape;  ///< with -1 for a dynamic size
};

/// An input, an output or the profiling output.
struct BlobTensor {
    std::string name;  ///< the one that the user's model has
    DataType type = DataType::unknown;
    std::vector<std::int64_t> shape;
    std::vector<std::int64_t> strides_bits;  ///< one per entry of `shape`
    std::string layout;                      ///< `NCHW`
    Address address = 0;                     ///< of the caller's buffer in DDR
    std::uint64_t bytes = 0;
    /// An input of a weightless blob that its init schedules fill. It is none of the model's inputs.
    bool holds_weights = false;
    bool is_boolean = false;  ///< of type u8

    /// A bit per entry of `shape` that is only a bound. Such a tensor is packed, whatever the strides say.
    unsigned dynamic_axes = 0;
    std::vector<std::int64_t> given_shape;  ///< of a dynamic input; empty for its bounds
    /// Set in a port that is none of the model's: it holds the real sizes of that port, innermost first.
    std::optional<std::size_t> sizes_of;

    TensorIdentity identity;

    [[nodiscard]] bool is_dynamic_along(std::size_t axis) const { return (dynamic_axes >> axis & 1) != 0; }
};

struct BlobSection {
    std::string name;
    std::string type;
    std::uint64_t bytes = 0;
    Address address = 0;  ///< 0 if it is not loaded
};

/// An entry of a profiled blob's name tables.
struct TaskName {
    std::string task;   ///< `q?t_MatMul/as_fc/cluster_0`
    std::string layer;  ///< `q`
    std::string type;   ///< `MatMul`
    int unit = 0;       ///< tile or DMA port
    int lane = 0;       ///< SHAVE core or DMA channel, numbered as in `Engine`
};

/// In the blob's order, which is how entries are matched with tasks. Entries that only begin a 3720 DMA's
/// timing are left out.
struct TaskNames {
    std::vector<TaskName> dma, dpu, shave;

    [[nodiscard]] bool empty() const { return dma.empty() && dpu.empty() && shave.empty(); }
};

/// A blob placed in DDR and relocated.
struct Blob {
    std::string path;
    std::string container;  ///< `OpenVINO export`
    std::string network;
    Platform platform = encoded_platform;
    int tiles = 0;
    std::uint64_t cmx_bytes = 0;  ///< per tile, as the metadata requests it
    bool is_wide = false;         ///< has our own descriptors, for more tiles or CMX than real ones can name
    int batch = 1;                ///< times that the plugin runs the schedule for one request
    bool batch_is_dynamic = false;                              ///< the inputs then set `batch`
    std::vector<std::pair<std::string, std::string>> versions;  ///< what, and its version
    std::optional<double> compiler_estimate_us;                 ///< only ever shown
    std::vector<BlobTensor> inputs, outputs;
    std::optional<BlobTensor> profiling_output;
    std::vector<BlobSection> sections;
    TaskNames names;
    std::vector<std::string> notices;  ///< sentences for the report, such as that init schedules are skipped

    std::shared_ptr<const void> file;   ///< keeps alive the bytes that `ddr` and these three borrow
    Bytes image;                        ///< the ELF image, as a driver takes it
    std::vector<Bytes> init_schedules;  ///< of a weightless export: ELF images
    Bytes weight_pool;                  ///< what they read, if the container has it
    DdrImage ddr;
    Address entry = 0;  ///< the one address that the firmware is given

    [[nodiscard]] bool is_from_reference_compiler() const {
        return std::ranges::count(versions, std::pair<std::string, std::string>("compiler", "vpu-sim")) > 0;
    }

    /// How much of a tile its tasks can reach.
    [[nodiscard]] std::uint64_t reach_bytes() const {
        if (!is_wide) return real_cmx_window_bytes;
        return align_up<std::uint64_t>(cmx_workspace_offset(platform) + cmx_bytes, real_cmx_window_bytes);
    }
};

/// Maps the file, whatever its container. `choice` picks among several blobs, from 0; without one, such a
/// file is refused with a list of them. Every refusal starts with the path.
Blob load_blob(const std::string& path, std::optional<int> choice = std::nullopt);

/// The same for a file's content. `name` stands for the path, and no other file is ever opened.
Blob load_blob(std::vector<std::uint8_t> content, const std::string& name,
               std::optional<int> choice = std::nullopt);
Blob load_blob(SharedBytes content, const std::string& name, std::optional<int> choice = std::nullopt);

/// Takes an input off the list, and gives its buffer this content for good.
void make_input_constant(Blob& blob, std::size_t input, Bytes content);

}  // namespace vpu
