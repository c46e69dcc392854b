#include "sim/session/values/layer_folder.h"

#include <nlohmann/json.hpp>

#include "models/support/error.h"
#include "sim/input/npy.h"
#include "sim/input/tensor_files.h"
#include "sim/io/output.h"

namespace vpu {

void LayerFolder::add(const LayerOutput& output) {
    using Json = nlohmann::ordered_json;
    const bool is_whole = output.tensors.size() == 1;
    const std::string stem = fmt::format("{:04}-{}", output.index, safe_file_name(output.layer.name));
    Json files = Json::array();
    for (const auto& [values, parts] : output.tensors) {
        const std::string file = is_whole ? stem + ".npy" : fmt::format("{}.piece{}.npy", stem, files.size());
        write(file, to_npy(values));
        Json listed = Json::array();
        for (const LayerPart& part : parts)
            listed.push_back(
                {{"tile", part.tile}, {"turn", part.turn}, {"offset", part.offset}, {"shape", part.shape}});
        files.push_back(
            {{"file", file}, {"type", name(values.type)}, {"shape", values.shape}, {"parts", listed}});
    }
    const Json entry{
        {"name", output.layer.name}, {"type", output.layer.type}, {"whole", is_whole}, {"files", files}};
    entries_[output.index] = entry.dump(-1, ' ', true, Json::error_handler_t::replace);
}

void LayerFolder::write_index() const {
    std::string text = "{\n \"schema\": 1,\n \"layers\": [";
    const char* separator = "\n  ";
    for (const auto& [index, entry] : entries_) text += std::exchange(separator, ",\n  ") + entry;
    write("index.json", text + "\n ]\n}\n");
}

void LayerFolder::write(const std::string& file, std::string_view content) const {
    make_folder(folder_);
    for (const std::string& input : inputs_) {
        if (std::error_code ignored; std::filesystem::equivalent(folder_ / file, input, ignored))
            refuse("a layer's output would overwrite the input {}", input);
    }
    write_output(folder_ / file, content);
}

}  // namespace vpu
