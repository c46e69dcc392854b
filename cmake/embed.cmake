# vpu_embed(target function FILES pattern...)
#
# Builds files into the program. The target's sources include "embedded/<function>.h", which defines
#
#   std::optional<std::string_view> <function>(std::string_view file_name);   the file's bytes
#   <function>_files                                                          (file name, bytes) pairs, by name
#
# The header follows the files as they change, come and go.
function(vpu_embed target function)
    cmake_parse_arguments(ARG "" "" "FILES" ${ARGN})
    file(GLOB files CONFIGURE_DEPENDS ${ARG_FILES})
    if(NOT files)
        message(FATAL_ERROR "No file to embed matches ${ARG_FILES}")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})

    list(LENGTH files count)
    set(rows "")
    foreach(file IN LISTS files)
        cmake_path(GET file FILENAME name)
        file(SIZE ${file} size)
        file(READ ${file} hex HEX)
        string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
        string(APPEND rows "    {\"${name}\", {\"${bytes}\", ${size}}},\n")
    endforeach()

    file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/embedded/${function}.h @ONLY CONTENT [[
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <utility>

namespace vpu {

inline constexpr std::array<std::pair<std::string_view, std::string_view>, @count@> @function@_files{{
@rows@}};

inline std::optional<std::string_view> @function@(std::string_view file_name) {
    for (const auto& [name, bytes] : @function@_files) {
        if (name == file_name) return bytes;
    }
    return std::nullopt;
}

}  // namespace vpu
]])
    target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
