#include "sim/report/markup.h"

#include <boost/algorithm/string/replace.hpp>

#include "sim/io/user_text.h"

namespace vpu {

std::string as_xml_text(std::string_view text) {
    std::string safe = terminal_safe(text);
    boost::replace_all(safe, "&", "&amp;");
    boost::replace_all(safe, "<", "&lt;");
    boost::replace_all(safe, ">", "&gt;");
    boost::replace_all(safe, "\"", "&quot;");
    // Valid UTF-8, but not valid XML.
    boost::replace_all(safe, "\xef\xbf\xbe", "\\ufffe");
    boost::replace_all(safe, "\xef\xbf\xbf", "\\uffff");
    return safe;
}

std::string as_markdown_text(std::string_view text) {
    constexpr std::string_view special = "\\`*_[]|~$#@:";
    std::string safe;
    for (const char letter : as_xml_text(text)) {
        if (special.find(letter) != std::string_view::npos) safe += '\\';
        safe += letter;
    }
    return safe;
}

}  // namespace vpu
