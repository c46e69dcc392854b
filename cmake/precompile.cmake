# The libraries' headers that most folders include, parsed once for all of them. GCC instantiates again, in each
# unit, the templates that their inline functions call. So a unit gets SystemC only if it needs it, and no JSON.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")

# vpu_precompiled_headers(kind header...): these, and the standard library.
function(vpu_precompiled_headers kind)
    add_library(precompiled_${kind} OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
    target_link_libraries(precompiled_${kind} PRIVATE Boost::headers fmt::fmt PkgConfig::SYSTEMC)
    target_precompile_headers(precompiled_${kind} PRIVATE
        <algorithm> <bit> <bitset> <charconv> <chrono> <cmath> <deque> <filesystem> <fstream> <functional> <map>
        <memory> <numeric> <optional> <random> <ranges> <set> <span> <sstream> <unordered_map> <unordered_set>
        <variant> <vector> <boost/container/small_vector.hpp> <fmt/format.h> ${ARGN}
        "$<$<CXX_COMPILER_ID:Clang>:<nlohmann/json.hpp$<ANGLE-R>>")
endfunction()

function(vpu_precompile target kind)
    target_link_libraries(${target} PRIVATE Boost::headers fmt::fmt PkgConfig::SYSTEMC)
    target_precompile_headers(${target} REUSE_FROM precompiled_${kind})
endfunction()

vpu_precompiled_headers(plain)
vpu_precompiled_headers(systemc <systemc> <tlm>)
