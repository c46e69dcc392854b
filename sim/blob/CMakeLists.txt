# protozero and the parts of FlatBuffers used here are headers only, so start-up loads no library for them.
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
vpu_folder(USES vpu::memory)
target_include_directories(vpu_blob SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR})
target_compile_definitions(vpu_blob PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
