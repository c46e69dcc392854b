#include "sim/serve/uploaded_model.h"

#include <algorithm>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/containers/containers.h"
#include "sim/input/blob/containers/formats.h"
#include "sim/input/source_model.h"
#include "sim/io/naming.h"

namespace vpu {
namespace {

bool names_another_file(const SharedBytes& file) {
    const auto is_elsewhere = [](const Partition& partition) { return !partition.file.empty(); };
    return is_onnx_model(file.bytes) &&
           std::ranges::any_of(onnx_partitions(file, std::nullopt), is_elsewhere);
}

}  // namespace

SharedBytes self_contained_model(const std::string& path, std::optional<int> blob_index) {
    return naming(path, [&] {
        SharedBytes file = map_file(path);
        if (!names_another_file(file)) return file;
        const std::filesystem::path folder = std::filesystem::path(path).parent_path();
        Blob unused;
        unwrap(file, folder, blob_index, unused);  // refuses as a local run does

        // The others only keep their places, since reports number the blobs.
        std::vector<Partition> partitions = onnx_partitions(file, folder);
        for (int index = 0; index < std::ssize(partitions); ++index) {
            if (index != blob_index.value_or(0)) partitions[index].data = {as_bytes("-")};
        }
        const auto model = std::make_shared<const std::string>(onnx_model_embedding(partitions));
        return SharedBytes{as_bytes(*model), model};
    });
}

void require_self_contained(const std::string& path) {
    naming(path, [&] {
        if (is_source_model(path)) refuse("a server compiles nothing; upload a blob, or use run --target");
        if (names_another_file(map_file(path)))
            refuse("an uploaded model cannot keep its blob in another file; embed it, or use run --target");
    });
}

}  // namespace vpu
