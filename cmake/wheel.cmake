# A wheel holds the program and the libraries that a plain Linux lacks. C and C++ runtimes stay the system's, which
# a user's plug-in may need to be newer than ours.
set(private_folder ${SKBUILD_DATA_DIR}/libexec/vpu-sim)
set_target_properties(vpu-sim PROPERTIES INSTALL_RPATH $ORIGIN/../libexec/vpu-sim)
install(TARGETS vpu-sim RUNTIME_DEPENDENCY_SET libraries DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(RUNTIME_DEPENDENCY_SET libraries DESTINATION ${private_folder}
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
install(TARGETS level_zero DESTINATION ${private_folder}/device)

# Their licences, where Debian keeps them.
file(GLOB notices RELATIVE /usr/share/doc /usr/share/doc/libsystemc/NOTICE /usr/share/doc/libsystemc/copyright
     /usr/share/doc/libfmt[0-9]*/copyright /usr/share/doc/libyaml-cpp[0-9]*/copyright)
foreach(notice IN LISTS notices)
    install(FILES /usr/share/doc/${notice} DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME ${notice})
endforeach()
