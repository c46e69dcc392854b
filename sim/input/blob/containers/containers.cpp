#include "sim/input/blob/containers/containers.h"

#include <algorithm>

#include "models/support/error.h"
#include "models/support/limits.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/containers/formats.h"
#include "sim/input/blob/containers/package_file.h"
#include "sim/input/blob/elf_file.h"

namespace vpu {
namespace {

std::string list_of(const std::vector<Partition>& partitions) {
    constexpr std::size_t most_listed = 100;
    std::string list;
    for (std::size_t index = 0; index < std::min(partitions.size(), most_listed); ++index) {
        const Partition& partition = partitions[index];
        list += fmt::format(
            "{}{}: '{}', {}", index > 0 ? "; " : "", index, printable_name(partition.name),
            partition.fault.empty() ? fmt::format("{} bytes", partition.data.bytes.size()) : "unreadable");
    }
    return partitions.size() > most_listed ? list + "; ..." : list;
}

/// The driver's cache appends a checksum in hex; any other bare image has only padding after it.
bool has_driver_checksum(Bytes image) {
    constexpr std::size_t shortest_checksum = 32;
    std::string_view tail = as_text(image.subspan(ElfFile(image).end()));
    tail.remove_prefix(std::min(tail.find_first_not_of('\0'), tail.size()));
    if (tail.empty()) return false;
    if (tail.size() < shortest_checksum || tail.find_first_not_of("0123456789abcdefABCDEF") != tail.npos) {
        refuse(
            "truncated or corrupt: the {} bytes at offset {}, after the ELF image, are neither a whole "
            "OpenVINO trailer nor the driver's checksum",
            tail.size(), image.size() - tail.size());
    }
    return true;
}

class Unwrapper {
public:
    Unwrapper(SharedBytes file, std::optional<int> choice, Blob& blob)
        : data_(std::move(file)), choice_(choice), blob_(blob) {}

    Unwrapped run(const std::optional<std::filesystem::path>& folder) {
        // A model is only ever the outermost layer.
        if (is_package_file(data_.bytes)) {
            choose("vpu-sim package", package_partitions(data_));
            blob_.notices.emplace_back("This is one NPU part of a package; its CPU parts are left out.");
        } else if (is_litert_model(data_.bytes)) {
            choose("LiteRT model", litert_partitions(data_));
        } else if (is_onnx_model(data_.bytes)) {
            choose("ONNX Runtime EPContext model", onnx_partitions(data_, folder));
        }
        try {
            for (int depth = 0; !open_layer(); ++depth) {
                if (depth == limits::container_depth)
                    refuse("containers are nested more than {} deep", limits::container_depth);
            }
        } catch (const BadInput& error) {
            if (place_.empty()) throw;
            refuse("in {}: {}", place_, error.what());
        }
        if (choice_.value_or(0) != 0) refuse("there is no blob {}: the file holds only blob 0", *choice_);
        return {data_, bound_inputs_};
    }

private:
    /// True once `data_` is the ELF image. Formats with a header go first, as they may end in an export.
    bool open_layer() {
        const Bytes bytes = data_.bytes;
        if (is_npuw(bytes)) {
            choose("NPUW model", npuw_partitions(data_));
        } else if (is_global_graph(bytes)) {
            choose("LiteRT OVGLOBAL container", global_graph_partitions(data_));
        } else if (is_model_cache(bytes)) {
            data_.bytes = open_model_cache(bytes);
            enter("OpenVINO model cache");
            if (place_.empty()) place_ = "the model cache's payload";
        } else if (is_onnx_runtime_bin(bytes)) {
            choose("ONNX Runtime context binary", onnx_runtime_bin_partitions(data_));
        } else if (has_litert_prefix(bytes)) {
            data_.bytes = skip_litert_prefix(bytes);
            enter("LiteRT bytecode");
        } else if (is_export(bytes)) {
            data_.bytes = open_export(bytes, blob_);
            enter("OpenVINO export");
            if (ElfFile::has_magic(data_.bytes)) return true;
            if (!is_npuw(data_.bytes))
                refuse("the export's payload is no ELF image: it is encrypted or corrupt");
        } else if (ElfFile::has_magic(bytes)) {
            enter(has_driver_checksum(bytes) ? "driver cache entry" : "raw ELF");
            return true;
        } else {
            refuse_foreign(bytes);
        }
        return false;
    }

    [[noreturn]] void refuse_foreign(Bytes bytes) const {
        if (bytes.empty()) refuse("the data is empty");
        if (is_openvino_ir(bytes))
            refuse("this is an OpenVINO IR model, not a blob; compile it for the NPU first");
        std::string start;
        for (const std::uint8_t byte : bytes.first(std::min<std::size_t>(bytes.size(), 8))) {
            start += fmt::format(" {:02x}", byte);
        }
        refuse("this is not an NPU blob{}: no known format starts with the bytes{}",
               blob_.container.empty() ? "" : " (it may be encrypted, or compiled for another device)",
               start);
    }

    void enter(const std::string& container) {
        blob_.container = blob_.container.empty() ? container : container + " in " + blob_.container;
    }

    void choose(const std::string& container, const std::vector<Partition>& partitions) {
        const int index = choice_.value_or(0);
        if ((!choice_ && partitions.size() > 1) || index < 0 || index >= std::ssize(partitions)) {
            refuse("{}this {} holds {} blob{} ({}); pass --blob N to choose one",
                   choice_ ? fmt::format("there is no blob {}: ", index) : "", container, partitions.size(),
                   partitions.size() == 1 ? "" : "s", list_of(partitions));
        }
        choice_.reset();
        const Partition& chosen = partitions[index];
        const std::string name = printable_name(chosen.name);
        const std::string place =
            fmt::format("blob {} ('{}'{})", index, name,
                        chosen.file.empty() ? "" : ", file " + printable_name(chosen.file));
        if (!chosen.fault.empty()) refuse("in {}: {}", place, chosen.fault);
        if (partitions.size() > 1) {
            blob_.notices.push_back(
                fmt::format("This is blob {} ('{}') of the file's {}; the others are not simulated.", index,
                            name, partitions.size()));
        }
        place_ = place;
        data_ = chosen.data;
        bound_inputs_ = chosen.bound_inputs;
        blob_.weight_pool = chosen.weight_pool;
        enter(container);
    }

    SharedBytes data_;
    BoundInputs bound_inputs_;
    std::optional<int> choice_;
    Blob& blob_;
    std::string place_;  ///< what offsets in a refusal count from, if not the file
};

}  // namespace

Unwrapped unwrap(SharedBytes file, const std::optional<std::filesystem::path>& folder,
                 std::optional<int> choice, Blob& blob) {
    return Unwrapper(std::move(file), choice, blob).run(folder);
}

}  // namespace vpu
