#include "sim/analysis/layer.h"

#include <array>

namespace vpu {

std::string_view name(Purpose purpose) {
    static constexpr std::array names{"compute", "weights", "copy",     "conversion", "spill",
                                      "input",   "output",  "start-up", "management", "profiling"};
    return names.at(static_cast<std::size_t>(purpose));
}

}  // namespace vpu
