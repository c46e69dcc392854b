vpu_folder(USES vpu::timeline)
vpu_embed(vpu_shave shave_table FILES ${PROJECT_SOURCE_DIR}/configs/shave/*.txt)
