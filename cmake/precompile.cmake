# The libraries' headers that most folders include, parsed once for all of them. The linter reads the sources
# without them, so a missing include is still found.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(precompiled PRIVATE Boost::headers fmt::fmt PkgConfig::SYSTEMC)
target_precompile_headers(precompiled PRIVATE
    <algorithm> <bit> <charconv> <chrono> <cmath> <deque> <filesystem> <fstream> <functional> <list> <map> <memory>
    <numeric> <optional> <random> <ranges> <set> <span> <sstream> <thread> <unordered_map> <unordered_set> <variant>
    <vector> <boost/container/small_vector.hpp> <fmt/format.h> <nlohmann/json.hpp> <systemc> <tlm>)

function(vpu_precompile target)
    target_link_libraries(${target} PRIVATE Boost::headers fmt::fmt PkgConfig::SYSTEMC)
    target_precompile_headers(${target} REUSE_FROM precompiled)
endfunction()
