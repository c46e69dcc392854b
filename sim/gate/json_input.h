#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "models/support/error.h"
#include "sim/gate/measurement.h"

// The JSON that this folder reads. Only its own sources include this header.
namespace vpu {

/// Gives `read` the parsed text. Any fault in it is refused under the name of the source.
template <typename Reader>
auto read_json(const std::string& text, const std::string& source, Reader read) {
    try {
        return read(nlohmann::json::parse(text));
    } catch (const nlohmann::json::exception& error) {
        const std::string_view problem = error.what();
        refuse("{}: {:.200}", source, problem.substr(problem.find("] ") + 2));
    } catch (const BadInput& error) {
        refuse_at(source, error);
    }
}

const nlohmann::json& list_at(const nlohmann::json& object, const std::string& key);

/// A time or a rate: never negative, and small enough to be summed.
double figure_at(const nlohmann::json& object, const std::string& key);

/// The name and times of a layer, as both reports and baselines hold them.
MeasuredLayer layer_times_from(const nlohmann::json& row);
MeasuredNode node_from(const nlohmann::json& row);

Measurement measurement_from_report(const nlohmann::json& report);

/// Reads the compiler's estimate or a hardware profile, in Trace Event format.
Measurement measurement_from_intel_trace(const nlohmann::json& trace);

}  // namespace vpu
