find_package(Threads REQUIRED)

vpu_folder(USES vpu::codec vpu::timeline PRIVATE Threads::Threads)
