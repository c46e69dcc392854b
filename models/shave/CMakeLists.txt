vpu_folder(USES vpu::custom_operators vpu::fabric SYSTEMC)
vpu_embed(vpu_shave shave_table FILES ${PROJECT_SOURCE_DIR}/configs/shave/*.txt)
