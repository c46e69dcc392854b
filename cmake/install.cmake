# Installs the program, its data, and the library that docs/how-to/embed.md describes.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(include_folder ${CMAKE_INSTALL_INCLUDEDIR}/vpu-sim)
set(library_folder ${CMAKE_INSTALL_LIBDIR}/vpu-sim)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/vpu-sim)
set(data_folder ${CMAKE_INSTALL_DATADIR}/vpu-sim)

# Installs each of the libraries that is a folder of this project, and the folders that it uses.
function(vpu_install_folders)
    list(FILTER ARGN INCLUDE REGEX "vpu::")
    list(TRANSFORM ARGN REPLACE ".*vpu::([a-z_]+).*" "\\1")
    foreach(name IN LISTS ARGN)
        get_target_property(is_installed vpu_${name} EXPORT_NAME)
        if(is_installed)
            continue()
        endif()
        set_target_properties(vpu_${name} PROPERTIES EXPORT_NAME ${name})
        install(TARGETS vpu_${name} EXPORT vpu-sim
                ARCHIVE DESTINATION ${library_folder} INCLUDES DESTINATION ${include_folder})

        get_target_property(source vpu_${name} SOURCE_DIR)
        file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${source})
        install(DIRECTORY ${source}/ DESTINATION ${include_folder}/${folder} FILES_MATCHING PATTERN *.h)

        get_target_property(uses vpu_${name} INTERFACE_LINK_LIBRARIES)
        vpu_install_folders(${uses})
    endforeach()
endfunction()

# vpu::sim, the one target that other projects name: the chip, and the means to load it with a blob.
add_library(vpu_sim INTERFACE)
add_library(vpu::sim ALIAS vpu_sim)
set_target_properties(vpu_sim PROPERTIES EXPORT_NAME sim)
target_link_libraries(vpu_sim INTERFACE vpu::session)
target_compile_features(vpu_sim INTERFACE cxx_std_20)
install(TARGETS vpu_sim EXPORT vpu-sim)
vpu_install_folders(vpu::session)

install(EXPORT vpu-sim NAMESPACE vpu:: FILE vpu-sim-targets.cmake DESTINATION ${package_folder})
get_target_property(systemc_definitions PkgConfig::SYSTEMC INTERFACE_COMPILE_DEFINITIONS)
configure_file(cmake/vpu-sim-config.cmake.in vpu-sim-config.cmake @ONLY)
write_basic_package_version_file(vpu-sim-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/vpu-sim-config.cmake ${PROJECT_BINARY_DIR}/vpu-sim-config-version.cmake
        DESTINATION ${package_folder})

install(TARGETS vpu-sim)
install(TARGETS level_zero DESTINATION libexec/vpu-sim/device)
install(FILES sim/input/operators/vpu_sim_operator.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
# Laid out as in the checkout, since scenarios and suites name their blobs by relative paths.
install(DIRECTORY configs examples traces DESTINATION ${data_folder})
install(DIRECTORY sim/python/vpu_sim DESTINATION ${data_folder}/python PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
