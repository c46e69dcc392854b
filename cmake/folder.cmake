# vpu_folder([USES library...] [PRIVATE library...] [APART subfolder...] [COLD])
#
# Makes the calling folder a library named after it: sim/input is vpu::input. The library sees only its own
# headers and those of the libraries that it names, so an include against the flow of data fails to compile.
# Its sources are compiled as one unit, and those of each subfolder that is APART as another. A COLD folder has no
# hot code and is barely optimised, which shortens the build.
function(vpu_folder)
    cmake_parse_arguments(ARG COLD "" "USES;PRIVATE;APART" ${ARGN})
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})

    set(root ${PROJECT_BINARY_DIR}/include/${name})
    cmake_path(GET folder PARENT_PATH parent)
    file(MAKE_DIRECTORY ${root}/${parent})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)

    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    if(sources)
        add_library(vpu_${name} STATIC ${sources})
        target_include_directories(vpu_${name} PUBLIC $<BUILD_INTERFACE:${root}>)
        target_link_libraries(vpu_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
        set_target_properties(vpu_${name} PROPERTIES UNITY_BUILD_MODE GROUP)
        set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
        foreach(subfolder IN LISTS ARG_APART)
            file(GLOB_RECURSE group ${subfolder}/*.cpp)
            set_source_files_properties(${group} PROPERTIES UNITY_GROUP ${subfolder})
        endforeach()
        if(ARG_COLD AND NOT VPU_SIM_SANITIZE)
            target_compile_options(vpu_${name} PRIVATE -Og)
        endif()
        vpu_precompile(vpu_${name})
    else()
        add_library(vpu_${name} INTERFACE)
        target_include_directories(vpu_${name} INTERFACE $<BUILD_INTERFACE:${root}>)
        target_link_libraries(vpu_${name} INTERFACE ${ARG_USES})
    endif()
    add_library(vpu::${name} ALIAS vpu_${name})
endfunction()

# Adds every folder below the calling one that has a CMakeLists.txt.
function(vpu_add_folders)
    file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
    foreach(list IN LISTS lists)
        cmake_path(GET list PARENT_PATH folder)
        add_subdirectory(${folder})
    endforeach()
endfunction()
