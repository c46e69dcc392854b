#pragma once

#include <string>
#include <string_view>

// Users' text on one line, with nothing in it that a reader would take for markup.
namespace vpu {

std::string as_xml_text(std::string_view text);
std::string as_markdown_text(std::string_view text);

}  // namespace vpu
