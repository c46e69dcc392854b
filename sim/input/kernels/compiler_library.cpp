#include "sim/input/kernels/compiler_library.h"

#include <elf.h>
#include <fnmatch.h>

#include "models/shave/kernel_table.h"
#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/mapped_file.h"
#include "sim/io/deferred_signals.h"
#include "sim/io/naming.h"
#include "sim/io/python.h"

namespace vpu {
namespace {

/// The library holds each kernel as a small ELF executable, and a blob holds its code unchanged. Adds the
/// kernel with which `image` starts, if it is one.
void add_kernel(Bytes image, KernelFile& file) {
    constexpr std::string_view what = "a kernel";
    // The SHAVE runtime is embedded too, but starts in another window.
    constexpr Elf32_Addr kernel_window = 0x1D;
    const auto header = read_at<Elf32_Ehdr>(image, 0, what);
    if (header.e_entry >> 24 != kernel_window) return;

    const auto section = [&](std::uint64_t index) {
        return read_at<Elf32_Shdr>(image, header.e_shoff + index * sizeof(Elf32_Shdr), what);
    };
    const auto content = [&](const Elf32_Shdr& of) { return slice(image, of.sh_offset, of.sh_size, what); };
    const auto string_at = [&](std::uint64_t table, std::size_t offset) {
        const std::string_view strings = as_text(content(section(table)));
        const std::string_view rest = strings.substr(std::min(offset, strings.size()));
        return rest.substr(0, rest.find('\0'));
    };
    Bytes code;
    Elf32_Shdr symbols{};
    for (int index = 0; index < header.e_shnum; ++index) {
        const Elf32_Shdr entry = section(index);
        if (string_at(header.e_shstrndx, entry.sh_name) == ".text") code = content(entry);
        if (entry.sh_type == SHT_SYMTAB) symbols = entry;
    }
    for (ByteReader reader(content(symbols), what); !code.empty() && !reader.rest().empty();) {
        const auto symbol = reader.next<Elf32_Sym>();
        if (symbol.st_value != header.e_entry || symbol.st_info != ELF32_ST_INFO(STB_GLOBAL, STT_FUNC))
            continue;
        // Two kernels with the same code compute the same, so the first name serves.
        if (const auto name = string_at(symbols.sh_link, symbol.st_name); is_kernel_name(name))
            file.names.emplace(kernel_fingerprint(code), name);
    }
}

KernelFile embedded_kernels(Bytes library) {
    constexpr std::string_view elf32_magic = ELFMAG "\x01\x01";
    const std::string_view text = as_text(library);
    KernelFile file;
    for (auto at = text.find(elf32_magic); at != text.npos; at = text.find(elf32_magic, at + 1)) {
        try {
            add_kernel(library.subspan(at), file);
        } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): the magic number occurs by itself, too
        }
    }
    if (file.names.empty()) {
        refuse(
            "it holds no SHAVE kernels; the compiler's library is a file of 50 MB or more, such as "
            "openvino_intel_npu_compiler.dll or libnpu_driver_compiler.so");
    }
    return file;
}

/// A mistyped path must not start a download.
bool is_release(const std::string& source) {
    std::error_code ignored;
    constexpr const char* form = "[0-9][0-9][0-9][0-9]+(.+([0-9]))?(@(a|b|rc|.dev|.post)+([0-9]))";
    return fnmatch(form, source.c_str(), FNM_EXTMATCH) == 0 &&
           !std::filesystem::is_regular_file(source, ignored);
}

std::string download_library(const std::string& release) {
    const DeferredSignals until_python_has_removed_its_folder;
    return std::move(
        PythonChild("_download_command", "downloading a release").ask({{"release", release}}).parts.at(0));
}

}  // namespace

KernelFile kernels_of_compiler(const std::string& source) {
    return naming(source, [&] {
        if (!is_release(source)) return embedded_kernels(map_file(source).bytes);
        KernelFile file = embedded_kernels(as_bytes(download_library(source)));
        file.releases = {source};
        return file;
    });
}

}  // namespace vpu
