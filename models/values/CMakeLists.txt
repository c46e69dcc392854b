find_package(Threads REQUIRED)

vpu_folder(USES vpu::timeline PRIVATE Threads::Threads)
