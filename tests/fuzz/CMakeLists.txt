add_library(fuzz_harnesses OBJECT fuzzer.cpp harnesses.cpp)
target_include_directories(fuzz_harnesses PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz_harnesses PUBLIC vpu::input vpu::study vpu::graph vpu::io)

add_executable(fuzz-seeds EXCLUDE_FROM_ALL
               seeds.cpp ../sim/blob/container_writers.cpp ../sim/blob/image_writer.cpp)
target_link_libraries(fuzz-seeds PRIVATE fuzz_harnesses)

# Other builds only compile the harnesses, which keeps them in step with the readers.
if(VPU_SIM_SANITIZE)
    add_executable(fuzz)
    target_link_libraries(fuzz PRIVATE fuzz_harnesses)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzz fuzz-seeds)
endif()
