find_package(Threads REQUIRED)

vpu_folder(USES vpu::codec vpu::timeline PRIVATE Threads::Threads)

# This file includes itself once for each instruction set.
set_source_files_properties(float16_runs.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
