vpu_folder(USES vpu::support PRIVATE vpu::blob vpu::bridge vpu::io vpu::shave OPTIMISE 1)
