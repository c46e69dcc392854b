vpu_folder(USES vpu::timeline PkgConfig::SYSTEMC SYSTEMC)
