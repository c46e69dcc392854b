#pragma once

#include "sim/io/yaml.h"

namespace vpu {

/// A built-in config, as one map whose keys are whole paths. yaml-cpp would take an eighth of a short run for
/// it, so this reads only what those files use: nested and inline maps, plain and folded text, and comments.
YamlNode parse_built_in(std::string_view text, const std::string& source);

}  // namespace vpu
