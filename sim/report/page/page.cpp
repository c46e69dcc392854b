#include "sim/report/page/page.h"

#include "embedded/run_page.h"
#include "sim/report/page/run_data.h"
#include "sim/report/page/shell.h"

namespace vpu {

std::string to_html(const Report& report) { return make_page(run_page_files, run_data(report)); }

}  // namespace vpu
