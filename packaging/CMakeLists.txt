# Defines what `cmake --install` and the Debian package install. The adapters have their own install
# rules. Each file finds the others by a relative path, so the installed tree can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS gctrail)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gctrail TYPE INCLUDE)

# Sets <variable> to the path from one folder of the installation to another.
function(gct_path_between variable from to)
    cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
    cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
    cmake_path(RELATIVE_PATH to BASE_DIRECTORY ${from})
    set(${variable} ${to} PARENT_SCOPE)
endfunction()

# Installs the shared and static libraries that gct_library made, with a pkg-config file. CMake
# projects import them as gctrail::<export> and gctrail::<export>_static.
function(gct_install_library name export description)
    set_target_properties(${name}_shared PROPERTIES EXPORT_NAME ${export})
    set_target_properties(${name}_static PROPERTIES EXPORT_NAME ${export}_static)
    install(TARGETS ${name}_shared ${name}_static EXPORT gctrail
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

    get_target_property(file ${name}_shared OUTPUT_NAME)
    get_target_property(modules ${name}_shared GCT_MODULES)
    foreach(module IN LISTS modules)
        list(APPEND libraries ${${module}_STATIC_LIBRARIES})
    endforeach()
    list(TRANSFORM libraries PREPEND -l)
    list(JOIN libraries " " libraries)
    set(folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
    gct_path_between(to_headers ${folder} ${CMAKE_INSTALL_INCLUDEDIR})
    gct_path_between(to_adapters ${folder} ${GCT_ADAPTER_FOLDER})
    configure_file(library.pc.in ${file}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file}.pc DESTINATION ${folder})
endfunction()

gct_install_library(gctrail gctrail "Records a garbage collector's work")
gct_install_library(gctrail_read read "Reads .gct, SGen and MLPD traces")

set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/gctrail)
install(EXPORT gctrail NAMESPACE gctrail:: FILE gctrailConfig.cmake DESTINATION ${folder})
write_basic_package_version_file(gctrailConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gctrailConfigVersion.cmake DESTINATION ${folder})

# The links for Mono's two tools get a folder of their own, so that they do not hide Mono's.
set(folder ${CMAKE_INSTALL_LIBEXECDIR}/gctrail)
gct_path_between(to_program ${folder} ${CMAKE_INSTALL_BINDIR}/gctrail)
foreach(name sgen-grep-binprot mprof-report)
    file(CREATE_LINK ${to_program} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${folder})
endforeach()

add_custom_command(OUTPUT gctrail.1 VERBATIM
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/man_page.sh $<TARGET_FILE:gctrail>
        ${PROJECT_DESCRIPTION} gctrail.1
    DEPENDS gctrail man_page.sh help_to_man.awk man_page_end.1)
add_custom_target(man_page ALL DEPENDS gctrail.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gctrail.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash RENAME gctrail
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

file(READ ${PROJECT_SOURCE_DIR}/LICENSE licence)
file(READ ${GCT_DYGRAPHS_LICENCE} dygraphs_licence)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/copyright "${licence}\n"
    "The program holds dygraphs, for its HTML report, under this notice:\n\n${dygraphs_licence}")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/copyright ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC
    PATTERN faulty EXCLUDE PATTERN CMakeLists.txt EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gctrail authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/compress_man_page.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "It records Mono, programs that use the Boehm collector, and any collector that
calls its C library. It then shows what happened to an address, why the program
paused, who allocates, and what keeps objects alive. It also reads the files of
Mono's log profiler and of SGen's binary protocol.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "bash-completion, ncurses-term, libzstd-dev, libglib2.0-dev, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
