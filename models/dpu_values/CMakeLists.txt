vpu_folder(USES vpu::values)

# This file includes itself once for each instruction set.
set_source_files_properties(vector_kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
