vpu_folder(USES vpu::support PRIVATE vpu::io)
vpu_embed(vpu_config platform_file FILES ${PROJECT_SOURCE_DIR}/configs/platforms/*.yaml)
