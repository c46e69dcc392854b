#include <fmt/core.h>

#include "embedded/shell_page.h"

#include <boost/algorithm/string/replace.hpp>

#include "embedded/generation_page.h"
#include "embedded/package_page.h"
#include "embedded/run_page.h"
#include "embedded/scenario_page.h"
#include "embedded/sweep_page.h"
#include "sim/report/json.h"
#include "sim/report/studies.h"

namespace vpu {
namespace {

/// A file's name and text, as `vpu_embed` lists them.
using PageFile = std::pair<std::string_view, std::string_view>;

std::string joined_files(std::span<const PageFile> files, std::string_view extension) {
    std::string text;
    for (const auto& [name, content] : files) {
        if (name.ends_with(extension)) text += fmt::format("\n/* {} */\n{}", name, content);
    }
    return text;
}

/// Joins the style and widgets of page/shell with one page's own .css and .js files. All scripts share a
/// scope, and one of them defines `main(data)`, which returns the page's elements.
std::string make_page(std::span<const PageFile> files, std::string json) {
    // Only `<` can end a script element, and JSON has it only in strings, where an escape means the same.
    boost::replace_all(json, "<", "\\u003c");
    const auto all = [&](std::string_view extension) {
        return joined_files(shell_page_files, extension) + joined_files(files, extension);
    };
    return fmt::format(fmt::runtime(shell_page("shell.html").value_or("")), fmt::arg("styles", all(".css")),
                       fmt::arg("scripts", all(".js")), fmt::arg("data", json));
}

}  // namespace

std::string to_html(const Report& report) {
    if (report.result.deployment)
        return make_page(scenario_page_files, on_one_line(scenario_page_data(report)));
    if (report.result.generation) return make_page(generation_page_files, to_json(report));
    if (report.model().is_package) return make_page(package_page_files, to_json(report));
    return make_page(run_page_files, on_one_line(run_page_data(report)));
}

std::string sweep_html(const Sweep& sweep) { return make_page(sweep_page_files, sweep_json(sweep)); }

}  // namespace vpu
