vpu_folder(USES vpu::support PRIVATE yaml-cpp)
