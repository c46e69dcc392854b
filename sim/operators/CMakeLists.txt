vpu_folder(USES vpu::custom_operators PRIVATE vpu::bridge nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
vpu_embed(vpu_operators plugin_header FILES ${CMAKE_CURRENT_SOURCE_DIR}/vpu_sim_operator.h)
