#include "sim/study/probes.h"

#include "models/isa/platform.h"
#include "models/support/error.h"
#include "sim/io/naming.h"
#include "sim/io/python.h"
#include "sim/study/cost_rows.h"

namespace vpu {

std::optional<std::string> probe_of_row(const CsvRow& row) {
    if (!row.has("blob") || !row.text("blob").starts_with(probe_prefix)) return std::nullopt;
    return row.text("blob").substr(probe_prefix.size());
}

PythonChild& Probes::python() {
    if (!python_) python_ = std::make_shared<PythonChild>("_probe_command", "building the probes");
    return *python_;
}

Probes::Plan Probes::plan() { return python().ask(Json::object()).fields.at("probes").get<Plan>(); }

std::string Probes::blob(const std::string& name, CompileTarget target) {
    const std::string model = python().ask({{"name", name}}).parts.at(0);
    return compile_source(model, {}, target).cache_path;
}

std::string Probes::blob(const CsvRow& row) {
    const CompileTarget target{
        number(platform_of_row(row, "platform")),
        row.has("tiles") ? static_cast<int>(row.integer("tiles", 1, max_tiles)) : max_tiles};
    return naming(row.place(), [&] { return blob(probe_of_row(row).value(), target); });
}

}  // namespace vpu
