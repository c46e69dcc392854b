# The time goes to the runs that are compared.
vpu_folder(USES vpu::input PRIVATE vpu::deploy vpu::package vpu::study vpu::report vpu::io
           COLD)
