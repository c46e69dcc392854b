vpu_folder(USES vpu::io vpu::npu PRIVATE vpu::values ${CMAKE_DL_LIBS} APART blob)
vpu_embed(vpu_input platform_file FILES ${PROJECT_SOURCE_DIR}/configs/platforms/*.yaml)
vpu_embed(vpu_input common_config FILES ${PROJECT_SOURCE_DIR}/configs/common.yaml)
vpu_embed(vpu_input plugin_header FILES operators/vpu_sim_operator.h)
