#include "models/isa/traits.h"

#include <algorithm>

#include "models/support/error.h"

namespace vpu {

const Traits& traits(Platform platform) {
    const auto* found = std::ranges::find(generations, platform, &Traits::platform);
    if (found == generations.end())
        refuse("there is no platform {}; {} are supported", number(platform), list_platforms(" and "));
    return *found;
}

Platform platform_of_code(std::uint64_t code_in_blob) {
    const auto* found = std::ranges::find(generations, code_in_blob, &Traits::code_in_blob);
    if (found != generations.end()) return found->platform;
    if (code_in_blob == 6010)
        refuse("platform 6010 is not supported, because its DPU registers are not public");
    refuse("the platform section names the unknown platform {}; {} are supported", code_in_blob,
           list_platforms(" and "));
}

std::string list_platforms(std::string_view before_last) {
    std::string list;
    for (const Traits& generation : generations) {
        if (!list.empty()) list += &generation == &generations.back() ? before_last : ", ";
        list += std::to_string(number(generation.platform));
    }
    return list;
}

}  // namespace vpu
