#pragma once

#include <map>

#include "sim/compiler/driver/driver.h"

// The compiler's options, as people type and read them.
namespace vpu::compiler {

/// Each is `NAME=1x3x224x224`, with commas or brackets if preferred. Without `NAME=`, the name is empty.
std::map<std::string, std::vector<std::int64_t>> parse_shapes(const std::vector<std::string>& texts);

/// `L5` to `L1`, the number alone, or the level's name.
Level parse_level(std::string_view text);

/// Each text is a pass's name, or several with commas between them.
PassChoice parse_passes(const std::vector<std::string>& disabled, const std::vector<std::string>& enabled);

std::string level_label(Level level);

}  // namespace vpu::compiler
