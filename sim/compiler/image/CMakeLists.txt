vpu_folder(USES vpu::blob vpu::management)
target_include_directories(vpu_image SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE_DIR})
target_compile_definitions(vpu_image PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
