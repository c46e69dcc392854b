#include "sim/input/blob/containers/package_file.h"

#include <boost/crc.hpp>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"

namespace vpu {
namespace {

constexpr std::string_view package_magic = "VPUSIMPK";
constexpr std::uint32_t package_format = 1;

struct MemberEntry {
    PackageMember::Kind kind;
    std::uint32_t checksum;
    std::uint64_t bytes;
};

}  // namespace

bool is_package_file(Bytes file) { return as_text(file).starts_with(package_magic); }

std::vector<PackageMember> package_members(const SharedBytes& file) {
    ByteReader reader(file.bytes.subspan(package_magic.size()), "the package");
    if (const auto format = reader.next<std::uint32_t>(); format != package_format)
        refuse("the package has format {}, and this vpu-sim reads format {}", format, package_format);
    const auto count = reader.next<std::uint32_t>();
    ByteReader table(reader.take(count, sizeof(MemberEntry)), "the package's table");

    std::vector<PackageMember> members;
    for (std::uint32_t number = 0; number < count; ++number) {
        const auto entry = table.next<MemberEntry>();
        const Bytes content = reader.take(entry.bytes);
        boost::crc_32_type crc;
        crc.process_bytes(content.data(), content.size());
        if (crc.checksum() != entry.checksum)
            refuse("the package is corrupt: the checksum of its member {} is wrong", number);
        if ((entry.kind == PackageMember::Kind::manifest) != (number == 0) ||
            entry.kind > PackageMember::Kind::onnx_model)
            refuse("the package is corrupt: the kind of its member {} is wrong", number);
        members.push_back({entry.kind, file.part(content)});
    }
    if (members.empty() || !reader.rest().empty())
        refuse("the package is corrupt: its members do not add up to its size");
    return members;
}

std::vector<Partition> package_partitions(const SharedBytes& file) {
    const std::vector<PackageMember> members = package_members(file);
    std::vector<Partition> partitions;
    for (std::size_t number = 1; number < members.size(); ++number) {
        if (members[number].kind == PackageMember::Kind::blob)
            partitions.push_back({fmt::format("part {}", number - 1), members[number].data});
    }
    if (partitions.empty()) refuse("this package holds no blob, since all of its model runs on the CPU");
    return partitions;
}

}  // namespace vpu
