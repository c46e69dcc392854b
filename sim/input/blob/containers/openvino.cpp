#include "sim/input/blob/containers/formats.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "models/support/error.h"
#include "models/support/limits.h"
#include "sim/input/blob/byte_reader.h"

namespace vpu {
namespace {

constexpr std::string_view export_magic = "OVNPU";
constexpr std::string_view export_trailer = "the OpenVINO trailer";
constexpr std::size_t export_footer_bytes = sizeof(std::uint64_t) + export_magic.size();

struct TrailerVersion {
    std::uint16_t minor, major;
};
constexpr TrailerVersion newest_trailer{.minor = 7, .major = 2};

struct Trailer {
    Bytes init_sizes;
    std::int64_t batch = 0;  ///< 0 unless the plugin splits the batch; negative if it is dynamic
    bool encrypted = false;
    std::uint8_t payload_type = 0;
};

bool starts_with_xml_element(Bytes bytes, std::string_view element) {
    std::string_view start = as_text(bytes).substr(0, 512);
    if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
    return start.starts_with('<') && start.find(element) != std::string_view::npos;
}

Bytes without_padding(Bytes bytes) { return bytes.first(as_text(bytes).find_last_not_of('\0') + 1); }

/// Each minor version appends fields to the one before.
Trailer read_trailer(Bytes bytes, Blob& blob) {
    ByteReader reader(bytes, export_trailer);
    const auto [minor, major] = reader.next<TrailerVersion>();
    if (major != newest_trailer.major) {
        refuse("the OpenVINO trailer has metadata version {}.{}, and only {}.x is supported", major, minor,
               newest_trailer.major);
    }
    if (minor > newest_trailer.minor) {
        blob.notices.push_back(
            fmt::format("The export's metadata version is {}.{}; fields added after {}.{} are ignored.",
                        major, minor, newest_trailer.major, newest_trailer.minor));
    }
    const auto openvino = reader.next<std::array<std::uint16_t, 3>>();
    blob.versions.emplace_back("OpenVINO", fmt::format("{}.{}.{}", openvino[0], openvino[1], openvino[2]));
    blob.versions.emplace_back("export metadata", fmt::format("{}.{}", major, minor));

    Trailer trailer;
    if (minor >= 1) trailer.init_sizes = reader.take(reader.next<std::uint64_t>(), sizeof(std::uint64_t));
    if (minor >= 2) trailer.batch = reader.next<std::int64_t>();
    if (minor >= 3) {
        for (const std::uint64_t layouts : reader.next<std::array<std::uint64_t, 2>>()) {
            for (std::uint64_t index = 0; index < layouts; ++index) reader.take(reader.next<std::uint16_t>());
        }
    }
    if (minor >= 4) {
        const auto compiler = reader.next<TrailerVersion>();
        if (compiler.major != 0) {
            blob.versions.emplace_back("compiler", fmt::format("{}.{}", compiler.major, compiler.minor));
        }
    }
    if (minor >= 5) trailer.encrypted = reader.next<std::uint8_t>() != 0;
    if (minor >= 6) reader.take(reader.next<std::uint64_t>());  // what the ELF image also says of itself
    if (minor >= 7) trailer.payload_type = reader.next<std::uint8_t>();
    return trailer;
}

void require_plain_elf(const Trailer& trailer) {
    if (trailer.encrypted) {
        refuse("the OpenVINO trailer marks the blob as encrypted; export it without encryption callbacks");
    }
    switch (trailer.payload_type) {
        case 0: return;
        case 1:
        case 2:
            refuse(
                "the export's payload is {} for the host, and only ELF is supported; compile with "
                "NPU_COMPILATION_MODE=DefaultHW",
                trailer.payload_type == 1 ? "LLVM code" : "bytecode");
        default:
            refuse("the export's payload has the unknown type {}, and only ELF is supported",
                   trailer.payload_type);
    }
}

void set_batch(std::int64_t batch, Blob& blob) {
    if (batch < -1 || batch > limits::batch)
        refuse("corrupt: the OpenVINO trailer gives a batch of {}", batch);
    if (batch == -1) {
        blob.batch_is_dynamic = true;
        blob.notices.emplace_back(
            "The batch is dynamic: OpenVINO runs this schedule once per item, and one item is timed.");
    } else if (batch > 1) {
        blob.batch = static_cast<int>(batch);
        blob.notices.push_back(fmt::format(
            "The schedule and its tensors are for one item: OpenVINO runs it {} times for each batch.",
            batch));
    }
}

Bytes main_schedule(Bytes payload, Bytes init_sizes, Blob& blob) {
    // They follow the main schedule, so they are found from the end.
    for (std::size_t end = init_sizes.size(); end > 0; end -= sizeof(std::uint64_t)) {
        const auto size = read_at<std::uint64_t>(init_sizes, end - sizeof(std::uint64_t), export_trailer);
        if (size > payload.size()) {
            refuse("corrupt: the OpenVINO trailer lists an init schedule of {} bytes, more than the payload",
                   size);
        }
        blob.init_schedules.push_back(payload.last(size));
        payload = payload.first(payload.size() - size);
    }
    std::ranges::reverse(blob.init_schedules);
    if (const std::size_t count = init_sizes.size() / sizeof(std::uint64_t); count > 0) {
        blob.notices.push_back(fmt::format(
            "This is a weightless export: only its main schedule is timed, without the {} that prepare{} the "
            "weights once at load.",
            count == 1 ? "init schedule" : fmt::format("{} init schedules", count), count == 1 ? "s" : ""));
    }
    return payload;
}

}  // namespace

bool is_openvino_ir(Bytes bytes) { return starts_with_xml_element(bytes, "<net "); }

bool is_model_cache(Bytes bytes) { return starts_with_xml_element(bytes, "<compiled_blob"); }

Bytes open_model_cache(Bytes bytes) {
    constexpr std::string_view key = "header_size_alignment=\"";
    const std::string_view text = as_text(bytes);
    const std::size_t line_end = text.find('\n', text.find("<compiled_blob"));
    if (line_end == std::string_view::npos) refuse("truncated: the model cache ends inside its XML header");

    const std::string_view line = text.substr(0, line_end);
    std::uint32_t alignment = 0;
    if (const std::size_t at = line.find(key); at != std::string_view::npos) {
        const std::string_view value = line.substr(at + key.size());
        if (std::from_chars(value.data(), value.data() + value.size(), alignment).ec != std::errc{}) {
            refuse("corrupt: header_size_alignment in the model cache's XML header is not a valid number");
        }
    }
    ByteReader reader(bytes, "the model cache's header");
    reader.take(align_up<std::uint64_t>(line_end + 1, std::max(alignment, 1U)));
    return reader.rest();
}

bool is_export(Bytes bytes) { return as_text(without_padding(bytes)).ends_with(export_magic); }

Bytes open_export(Bytes bytes, Blob& blob) {
    bytes = without_padding(bytes);
    if (bytes.size() < export_footer_bytes) refuse("truncated: only the end of an OpenVINO trailer is left");
    const Bytes body = bytes.first(bytes.size() - export_footer_bytes);
    const auto payload_bytes = read_at<std::uint64_t>(bytes, body.size(), export_trailer);
    const Bytes payload = slice(body, 0, payload_bytes, "the payload that the OpenVINO trailer announces");

    const Trailer trailer = read_trailer(body.subspan(payload.size()), blob);
    require_plain_elf(trailer);
    set_batch(trailer.batch, blob);
    return main_schedule(payload, trailer.init_sizes, blob);
}

std::vector<Bytes> find_exports(Bytes bytes) {
    constexpr std::string_view elf64_magic = ELFMAG "\x02\x01";
    const std::string_view text = as_text(bytes);
    std::vector<Bytes> exports;
    std::size_t start = text.find(elf64_magic);
    for (std::size_t end = start; start != text.npos && (end = text.find(export_magic, end)) != text.npos;) {
        end += export_magic.size();
        if (end - start < export_footer_bytes) continue;
        // Weights may spell the magic by chance, but hardly after a payload size that fits.
        const auto payload_bytes = read_at<std::uint64_t>(bytes, end - export_footer_bytes, export_trailer);
        if (payload_bytes == 0 || payload_bytes >= end - start) continue;
        exports.push_back(bytes.subspan(start, end - start));
        end = start = text.find(elf64_magic, end);
    }
    return exports;
}

}  // namespace vpu
