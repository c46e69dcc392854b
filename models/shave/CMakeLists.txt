vpu_folder(USES vpu::fabric)
vpu_embed(vpu_shave shave_table FILES ${PROJECT_SOURCE_DIR}/configs/shave/*.txt)
