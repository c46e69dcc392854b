# `cpack` in the build folder makes a Debian package of what install.cmake installs.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "vpu-sim maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "cycle-approximate simulator of Intel's NPU")
set(CPACK_PACKAGE_DESCRIPTION "Runs the blobs that Intel's compiler writes, and shows where their time goes.
Includes the SystemC models as a library, for which the suggested packages are needed.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, libboost-dev, libfmt-dev, libsystemc-dev, libyaml-cpp-dev, pkg-config")

include(CPack)
