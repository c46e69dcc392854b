#pragma once

#include "sim/study/tuning.h"

namespace vpu {

std::string tuning_text(const Tuning& tuning);
std::string tuning_json(const Tuning& tuning);

}  // namespace vpu
