vpu_folder(USES vpu::isa PkgConfig::SYSTEMC)
