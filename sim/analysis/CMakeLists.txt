vpu_folder(USES vpu::input APART hazards)
