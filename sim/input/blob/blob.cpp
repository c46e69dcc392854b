#include "sim/input/blob/blob.h"

#include "models/support/error.h"
#include "sim/input/blob/compiler_notes.h"
#include "sim/input/blob/containers/containers.h"
#include "sim/input/blob/elf_file.h"
#include "sim/input/blob/linker.h"
#include "sim/input/blob/mapped_file.h"
#include "sim/input/blob/metadata.h"
#include "sim/input/blob/task_names.h"
#include "sim/io/naming.h"

namespace vpu {
namespace {

Blob load_file(SharedBytes file, const std::string& path, const std::optional<std::filesystem::path>& folder,
               std::optional<int> choice) {
    Blob blob{.path = path};
    const auto [image, bound_inputs] = unwrap(std::move(file), folder, choice, blob);
    blob.file = image.owner;

    const ElfFile elf(image.bytes);
    blob.image = image.bytes.first(elf.end());
    blob.platform = read_platform(elf);
    read_versions(elf, blob);
    read_metadata(elf, blob);
    blob.compiler_estimate_us = read_estimate_us(elf, blob.platform);
    blob.names = read_task_names(elf);
    link(elf, blob);
    for (std::size_t input = blob.inputs.size(); input-- > 0;) {
        if (const auto bound = bound_inputs.find(blob.inputs[input].name); bound != bound_inputs.end())
            make_input_constant(blob, input, bound->second);
    }
    return blob;
}

}  // namespace

void make_input_constant(Blob& blob, std::size_t input, Bytes content) {
    const BlobTensor& buffer = blob.inputs[input];
    if (content.size() != buffer.bytes || buffer.sizes_of) {
        refuse("corrupt: {} bytes of weights do not fit the input '{}', which takes {}", content.size(),
               buffer.name, buffer.bytes);
    }
    blob.ddr.make_constant(buffer.address, content);
    blob.inputs.erase(blob.inputs.begin() + static_cast<std::ptrdiff_t>(input));
    for (BlobTensor& other : blob.inputs) {
        if (other.sizes_of == input) refuse("corrupt: '{}' gives the sizes of weights", other.name);
        if (other.sizes_of > input) --*other.sizes_of;
    }
}

Blob load_blob(const std::string& path, std::optional<int> choice) {
    return naming(path, [&] {
        return load_file(map_file(path), path, std::filesystem::path(path).parent_path(), choice);
    });
}

Blob load_blob(std::vector<std::uint8_t> content, const std::string& name, std::optional<int> choice) {
    const auto owner = std::make_shared<const std::vector<std::uint8_t>>(std::move(content));
    return load_blob(SharedBytes{*owner, owner}, name, choice);
}

Blob load_blob(SharedBytes content, const std::string& name, std::optional<int> choice) {
    return naming(name, [&] { return load_file(std::move(content), name, std::nullopt, choice); });
}

}  // namespace vpu
