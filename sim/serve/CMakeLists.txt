# From the archive come only SHA-256's 25 KB, and start-up loads no library for them.
find_library(CRYPTO_LIBRARY NAMES libcrypto.a crypto REQUIRED)
find_package(Threads REQUIRED)
# The time goes to the kernel, to SHA-256 and to the jobs, so optimising would only slow the build.
vpu_folder(USES vpu::study
           PRIVATE vpu::io Threads::Threads ${CRYPTO_LIBRARY}
           OPTIMISE g)
target_compile_definitions(vpu_serve PRIVATE VPU_SIM_VERSION="${PROJECT_VERSION}" OPENSSL_API_COMPAT=10101
                           BOOST_BEAST_USE_STD_STRING_VIEW)
