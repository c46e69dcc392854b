#include "sim/report/layer_folder.h"

#include "sim/input/npy.h"
#include "sim/input/tensor_files.h"
#include "sim/io/output.h"
#include "sim/report/document.h"

namespace vpu {

namespace {

void write_in(const LayerFolder& place, const std::string& file, std::string_view content) {
    make_folder(place.folder);
    for (const std::string& input : place.inputs) {
        if (std::error_code ignored; std::filesystem::equivalent(place.folder / file, input, ignored))
            refuse("a layer's output would overwrite the input {}", input);
    }
    write_output(place.folder / file, content);
}

}  // namespace

std::string LayerFolder::store(const LayerOutput& output, std::optional<std::size_t> part) const {
    const bool is_whole = output.tensors.size() == 1;
    const std::string stem = fmt::format("{}{:04}-{}", part ? fmt::format("part{}-", *part) : "",
                                         output.index, safe_file_name(output.layer.name));
    Document files = Document::array();
    for (const auto& [values, parts] : output.tensors) {
        const std::string file = is_whole ? stem + ".npy" : fmt::format("{}.piece{}.npy", stem, files.size());
        write_in(*this, file, to_npy(values));
        Document listed = Document::array();
        for (const LayerPart& own : parts)
            listed.push_back(
                {{"tile", own.tile}, {"turn", own.turn}, {"offset", own.offset}, {"shape", own.shape}});
        files.push_back(
            {{"file", file}, {"type", name(values.type)}, {"shape", values.shape}, {"parts", listed}});
    }
    Document entry{
        {"name", output.layer.name}, {"type", output.layer.type}, {"whole", is_whole}, {"files", files}};
    if (part) entry["part"] = *part;
    return on_one_line(std::move(entry));
}

void LayerFolder::write_index(const Result& result) const {
    std::vector<std::string_view> entries;
    for (const PartResult& part : result.parts) {
        if (!part.npu) continue;
        for (const auto& [layer, entry] : part.npu->stored_layers) entries.push_back(entry);
    }
    write_in(*this, "index.json",
             fmt::format("{{\n \"schema\": 1,\n \"layers\": [{}{}\n ]\n}}\n", entries.empty() ? "" : "\n  ",
                         fmt::join(entries, ",\n  ")));
}

}  // namespace vpu
