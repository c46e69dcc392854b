#include "sim/blob/blob.h"

#include "models/support/error.h"
#include "sim/blob/elf_file.h"
#include "sim/blob/linker.h"
#include "sim/blob/mapped_file.h"
#include "sim/blob/metadata.h"

namespace vpu {

Blob load_blob(const std::string& path, std::optional<int> /*choice*/) {
    try {
        const SharedBytes file = map_file(path);
        if (!ElfFile::has_magic(file.bytes)) refuse("this is not an NPU blob");
        const ElfFile elf(file.bytes);
        Blob blob{.path = path, .container = "ELF", .platform = read_platform(elf), .file = file.owner};
        read_metadata(elf, blob);
        link(elf, blob);
        return blob;
    } catch (const BadInput& error) {
        refuse("{}: {}", path, error.what());
    }
}

}  // namespace vpu
