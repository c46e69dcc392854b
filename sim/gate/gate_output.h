#pragma once

#include <string>

#include "sim/gate/gate.h"

namespace vpu {

std::string gate_text(const GateResult& result);
std::string gate_markdown(const GateResult& result);
/// A test suite for each entry, and a test case for each of its checks.
std::string gate_junit(const GateResult& result);
std::string gate_json(const GateResult& result);

}  // namespace vpu
