# The libraries' headers that most folders include, parsed once for all of them. GCC instantiates again, in each
# unit, the templates that their inline functions call. So SystemC is only in those that need it, and JSON in none.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
foreach(kind plain systemc)
    add_library(precompiled_${kind} OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
    target_link_libraries(precompiled_${kind} PRIVATE Boost::headers fmt::fmt PkgConfig::SYSTEMC)
    target_precompile_headers(precompiled_${kind} PRIVATE
        <algorithm> <bit> <bitset> <charconv> <chrono> <cmath> <deque> <filesystem> <fstream> <functional> <map>
        <memory> <numeric> <optional> <random> <ranges> <set> <span> <sstream> <unordered_map> <unordered_set>
        <variant> <vector> <boost/container/small_vector.hpp> <fmt/format.h>)
endforeach()
target_precompile_headers(precompiled_systemc PRIVATE <systemc> <tlm>)

function(vpu_precompile target kind)
    target_link_libraries(${target} PRIVATE Boost::headers fmt::fmt PkgConfig::SYSTEMC)
    target_precompile_headers(${target} REUSE_FROM precompiled_${kind})
endfunction()
