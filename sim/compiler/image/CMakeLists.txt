vpu_folder(USES vpu::input vpu::management OPTIMISE 1)
