#pragma once

#include "sim/deploy/deployment.h"

namespace vpu {

/// A latency that no request completed for is left out, so that no gate can pass on it.
ScenarioMetrics metrics_of(const Deployment& deployment);

std::string to_table(const Deployment& deployment);
std::string to_json(const Deployment& deployment);
std::string to_html(const Deployment& deployment);
Trace trace_of(const Deployment& deployment);

}  // namespace vpu
