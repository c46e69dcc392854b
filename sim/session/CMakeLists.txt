vpu_folder(USES vpu::blob vpu::config vpu::npu PRIVATE vpu::io vpu::schedule)
vpu_embed(vpu_session common_config FILES ${PROJECT_SOURCE_DIR}/configs/common.yaml)
