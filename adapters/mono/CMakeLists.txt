# Builds the Mono module. It links to nothing of Mono, which supplies the mono_ symbols at run time.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(mono-profiler-gctrail MODULE ${sources} ../common/not_recording.c
    ../common/elf_module.c ../common/imports.c ../common/slowest_thread.c
    ../common/pair_table.c ../common/readable.c ../common/stack_table.c)
set_target_properties(mono-profiler-gctrail PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GCT_ADAPTER_FOLDER})
target_include_directories(mono-profiler-gctrail SYSTEM PRIVATE ${MONO_INCLUDE_DIRS} ${ZLIB_INCLUDE_DIRS})
target_include_directories(mono-profiler-gctrail PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(mono-profiler-gctrail PRIVATE gctrail_static m ${CMAKE_DL_LIBS})
target_link_options(mono-profiler-gctrail PRIVATE
    ${GCT_RECORDER_LINK_OPTIONS} LINKER:--exclude-libs,ALL)
gct_strict(mono-profiler-gctrail)
install(TARGETS mono-profiler-gctrail LIBRARY DESTINATION ${GCT_ADAPTER_FOLDER})
