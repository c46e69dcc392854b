#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "sim/input/blob/blob.h"
#include "sim/input/blob/mapped_file.h"

// The containers in which blobs come: how to tell each, and how to open it.
namespace vpu {

/// The weights that a container gives to inputs of its blob, by their names.
using BoundInputs = std::map<std::string, Bytes>;

/// One of the compiled pieces of a model that a container holds.
struct Partition {
    std::string name;
    SharedBytes data;
    std::string file;   ///< where the data is, if not in the container itself
    std::string fault;  ///< why the data is missing, which matters only if this partition is chosen
    BoundInputs bound_inputs;
    Bytes weight_pool;  ///< for the init schedules of a weightless export
};

// OpenVINO

bool is_openvino_ir(Bytes bytes);

/// A line of XML, padding, then an export.
bool is_model_cache(Bytes bytes);
Bytes open_model_cache(Bytes bytes);

/// The main schedule, any init schedules, metadata, and a footer.
bool is_export(Bytes bytes);
/// Returns the main schedule. Sets the blob's batch and init schedules, and adds versions and notices.
Bytes open_export(Bytes bytes, Blob& blob);

/// Searches a file of unknown layout for whole exports.
std::vector<Bytes> find_exports(Bytes bytes);

/// NPUW's file of a model that it has cut into several exports.
bool is_npuw(Bytes bytes);
bool is_npuw_language_model(Bytes bytes);
/// Never empty.
std::vector<Partition> npuw_partitions(const SharedBytes& file);

// LiteRT

bool is_litert_model(Bytes bytes);
/// Whether such a model is sound, and has no compiled partition.
bool is_litert_source(Bytes model);
/// A model with no compiled partition is refused. Its bytes must be aligned to four.
std::vector<Partition> litert_partitions(const SharedBytes& model);

/// Newer LiteRT builds put a header before each export, which names the device.
bool has_litert_prefix(Bytes bytes);
Bytes skip_litert_prefix(Bytes bytes);

/// LiteRT's OVGLOBAL: the exports of all partitions, and the weights that they share.
bool is_global_graph(Bytes bytes);
std::vector<Partition> global_graph_partitions(const SharedBytes& container);

// ONNX Runtime

bool is_onnx_model(Bytes bytes);
/// Whether it is a sound model with nodes, of which none is an `EPContext` or holds the data of one.
bool is_onnx_source(Bytes bytes);

/// One for each of OpenVINO's `EPContext` nodes; a model with none is refused. Only files in or below
/// `folder` are named.
std::vector<Partition> onnx_partitions(const SharedBytes& model,
                                       const std::optional<std::filesystem::path>& folder);

/// A model of which `onnx_partitions` gives these names and data, all from within itself.
std::string onnx_model_embedding(const std::vector<Partition>& partitions);

/// The file in which ONNX Runtime's OpenVINO provider keeps exports: a header, a BSON index, the exports.
bool is_onnx_runtime_bin(Bytes bytes);
/// Never empty.
std::vector<Partition> onnx_runtime_bin_partitions(const SharedBytes& file);

}  // namespace vpu
