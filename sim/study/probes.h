#pragma once

#include <memory>
#include <optional>

#include "sim/input/source_model.h"
#include "sim/io/csv_reader.h"

namespace vpu {

class PythonChild;

/// A row names a probe by this and its name, in place of a blob's path.
inline constexpr std::string_view probe_prefix = "probe:";

std::optional<std::string> probe_of_row(const CsvRow& row);

/// The built-in networks that `calibrate` runs on a board. Python builds them when one is first needed.
class Probes {
public:
    /// Each name, with the numbers of requests in flight with which it is measured.
    using Plan = std::vector<std::pair<std::string, std::vector<int>>>;

    Plan plan();

    /// The path of its blob in the user's cache.
    std::string blob(const std::string& name, CompileTarget target);
    /// For the row's `platform` and `tiles`.
    std::string blob(const CsvRow& row);

private:
    PythonChild& python();

    std::shared_ptr<PythonChild> python_;
};

}  // namespace vpu
