vpu_add_folders()
