# Only Highway's headers: its shared library calibrates a timer as it loads, which every run would pay for.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

vpu_folder(USES vpu::values)
target_include_directories(vpu_dpu_values SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})

# This file includes itself once for each instruction set.
set_source_files_properties(vector_kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
