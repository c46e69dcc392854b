# The time goes to the models and to the analysis.
vpu_folder(USES vpu::analysis PRIVATE vpu::dpu_values vpu::shave_kernels APART values peripheral SYSTEMC)
