vpu_folder(USES vpu::report PRIVATE nlohmann_json::nlohmann_json)
vpu_embed(vpu_page page_shell FILES shell/*)
vpu_embed(vpu_page run_page FILES run/*)
vpu_embed(vpu_page scenario_page FILES scenario/*)
