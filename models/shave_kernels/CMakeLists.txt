vpu_folder(USES vpu::values PRIVATE vpu::custom_operators)

# This file includes itself once for each instruction set.
set_source_files_properties(vector_rows.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
