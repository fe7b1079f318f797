# Builds the Boehm adapter, and the stubs through which a program that uses libgc loads it.

# libgc scans the unwritten padding of sanitized frames, so their layout decides which dead objects
# it keeps. The tests of lifetimes hold with the layout that UBSan's messages give.
if(GCT_UBSAN_TRAPS)
    add_compile_options(-fno-sanitize-undefined-trap-on-error)
    add_link_options(-fno-sanitize-undefined-trap-on-error)
endif()

set(folder ${PROJECT_BINARY_DIR}/${GCT_ADAPTER_FOLDER})

# The adapter, which the stubs load into a process that uses libgc. It finds libgc through them.
file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE languages CONFIGURE_DEPENDS languages/*.c)
add_library(gctrail-boehm-adapter MODULE ${sources} ${languages} stubs/redirect.c
    ../common/elf_module.c ../common/imports.c ../common/slowest_thread.c
    ../common/not_recording.c ../common/pair_table.c ../common/readable.c ../common/stack_table.c)
target_include_directories(gctrail-boehm-adapter SYSTEM PRIVATE
    ${BOEHM_INCLUDE_DIRS} ${LIBDW_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIRS})
target_include_directories(gctrail-boehm-adapter PRIVATE ${PROJECT_SOURCE_DIR}/src)
# A stack walk starts in the adapter, and is fastest through frames that all have the same layout.
target_compile_options(gctrail-boehm-adapter PRIVATE -fno-omit-frame-pointer)
target_link_libraries(gctrail-boehm-adapter PRIVATE gctrail_static)
target_link_options(gctrail-boehm-adapter PRIVATE
    ${GCT_RECORDER_LINK_OPTIONS} LINKER:--exclude-libs,ALL)
gct_strict(gctrail-boehm-adapter)

# The stubs: preloaded, or linked into a program with a static libgc.
add_library(gctrail-boehm MODULE stubs/stubs.c stubs/preload.c stubs/libc_stubs.c
    stubs/next_symbol.c stubs/visibility.c stubs/copies.c stubs/own_calls.c ../common/elf_module.c
    ../common/not_recording.c ${PROJECT_SOURCE_DIR}/src/control/note.c)
target_compile_definitions(gctrail-boehm PRIVATE GCT_BOEHM_PRELOADED
    GCT_BOEHM_ADAPTER_FILE="$<TARGET_FILE_NAME:gctrail-boehm-adapter>")
target_include_directories(gctrail-boehm PRIVATE ${PROJECT_SOURCE_DIR}/include
    ${PROJECT_SOURCE_DIR}/src)
# The preloaded stubs must work with any C library, so they are linked to none, and the compiler
# must not add calls of its own. They change their own symbol table at run time, so it must not
# share a page with code.
target_compile_options(gctrail-boehm PRIVATE
    "SHELL:-include \"${CMAKE_CURRENT_SOURCE_DIR}/stubs/any_libc.h\""
    -U_FORTIFY_SOURCE -Wp,-U_FORTIFY_SOURCE -fno-stack-protector -fno-lto
    $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-mno-outline-atomics>)
target_link_options(gctrail-boehm PRIVATE -nostdlib LINKER:-z,defs LINKER:-z,now
    LINKER:-z,separate-code LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/stubs/preload.map)
add_dependencies(gctrail-boehm gctrail-boehm-adapter)
add_library(gctrail-boehm-link STATIC stubs/stubs.c stubs/linked.c stubs/linked_newer.c)
foreach(stubs gctrail-boehm gctrail-boehm-link)
    # Even in a debug build, a stub must compile to a jump and must not need a sanitizer's library.
    target_compile_options(${stubs} PRIVATE -O2 -foptimize-sibling-calls -fno-sanitize=all)
    target_link_options(${stubs} PRIVATE -fno-sanitize=all)
    gct_strict(${stubs})
endforeach()

# A list for objcopy --redefine-syms. It renames the functions of a static libgc, so that the stubs
# can take their names.
file(READ functions.h functions)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS functions.h)
string(REGEX REPLACE "#define GCT_BOEHM_HELPERS.*" "" replaced "${functions}")
string(REGEX MATCHALL " F\\([a-z_]+\\)" replaced "${replaced}")
list(TRANSFORM replaced REPLACE " F\\((.*)\\)" "GC_\\1 gct_real_GC_\\1\n")
string(JOIN "" renames ${replaced})
file(CONFIGURE OUTPUT ${folder}/boehm-renames.txt CONTENT "${renames}")

set(targets gctrail-boehm gctrail-boehm-adapter gctrail-boehm-link)
set_target_properties(${targets} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${folder} ARCHIVE_OUTPUT_DIRECTORY ${folder})
install(TARGETS ${targets}
    LIBRARY DESTINATION ${GCT_ADAPTER_FOLDER} ARCHIVE DESTINATION ${GCT_ADAPTER_FOLDER})
install(FILES ${folder}/boehm-renames.txt DESTINATION ${GCT_ADAPTER_FOLDER})

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    include(stubs/platforms.cmake)
endif()
