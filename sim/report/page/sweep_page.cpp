#include "sim/report/page/sweep_page.h"

#include "embedded/sweep_page.h"
#include "sim/report/page/shell.h"

namespace vpu {

std::string sweep_html(std::string_view json) { return make_page(sweep_page_files, json); }

}  // namespace vpu
