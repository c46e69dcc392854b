#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace vpu {

/// A file's name and text, as `vpu_embed` lists them.
using PageFile = std::pair<std::string_view, std::string_view>;

/// Joins the style and widgets of shell/ with one page's own .css and .js files. All scripts share a scope,
/// and one of them defines `main(data)`, which returns the page's elements. `json` may hold any text.
std::string make_page(std::span<const PageFile> files, std::string_view json);

}  // namespace vpu
