#include "sim/report/page/scenario_page.h"

#include "embedded/scenario_page.h"
#include "sim/report/page/shell.h"

namespace vpu {

std::string make_scenario_page(std::string_view json) { return make_page(scenario_page_files, json); }

}  // namespace vpu
