#include "sim/report/page/package_page.h"

#include "embedded/package_page.h"
#include "sim/report/page/shell.h"

namespace vpu {

std::string make_package_page(std::string_view json) { return make_page(package_page_files, json); }

}  // namespace vpu
