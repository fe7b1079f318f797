function(gct_objects name)
    add_library(${name} OBJECT ${ARGN})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include
        ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ${XXHASH_INCLUDE_DIRS})
    target_link_libraries(${name} PUBLIC PkgConfig::ZSTD)
    gct_strict(${name})
endfunction()

# Sets <variable> to the sources that match, so that a new file needs no line here.
macro(gct_sources variable)
    file(GLOB ${variable} CONFIGURE_DEPENDS ${ARGN})
endmacro()

# Makes lib<file>.a as the target <name>_static, and lib<file>.so as <name>_shared.
function(gct_library name file objects)
    foreach(kind STATIC SHARED)
        string(TOLOWER ${name}_${kind} target)
        add_library(${target} ${kind} $<TARGET_OBJECTS:gct_common> $<TARGET_OBJECTS:${objects}>)
        set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} SOVERSION 0)
        target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include)
        target_link_libraries(${target} PRIVATE PkgConfig::ZSTD ${ARGN})
    endforeach()
endfunction()

# What the recorder and the reader share. It needs only libc and zstd.
gct_objects(gct_common
    event/match.c
    event/schema.c
    event/vocabulary.c
    format/gct/column_avx2.c
    format/gct/column_encode.c
    format/gct/encoder.c
    format/gct/file_io.c
    format/gct/layout.c
    format/gct/merge.c
    format/gct/wire.c)

gct_sources(record_sources record/*.c)
gct_objects(gct_record ${record_sources})
gct_library(gctrail gctrail gct_record Threads::Threads)
# The drain must never enter the dynamic linker, and its code must outlive a dlclose.
set(GCT_RECORDER_LINK_OPTIONS LINKER:-z,now LINKER:-z,nodelete)
set(GCT_RECORDER_LINK_OPTIONS ${GCT_RECORDER_LINK_OPTIONS} PARENT_SCOPE)
target_link_options(gctrail_shared PRIVATE ${GCT_RECORDER_LINK_OPTIONS})

gct_sources(read_sources format/*.c format/*/*.c)
get_target_property(common_sources gct_common SOURCES)
list(TRANSFORM common_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
list(REMOVE_ITEM read_sources ${common_sources})
gct_objects(gct_read ${read_sources})
target_link_libraries(gct_read PRIVATE PkgConfig::GLIB PkgConfig::ZLIB)
gct_library(gctrail_read gctrail-read gct_read PkgConfig::GLIB PkgConfig::ZLIB)

gct_sources(program_sources analyze/*.c analyze/*/*.c cli/*.c present/*.c present/*/*.c
    symbols/*.c)
add_executable(gctrail ${program_sources})
target_include_directories(gctrail PRIVATE .)
target_compile_definitions(gctrail PRIVATE GCT_ADAPTER_FOLDER="${GCT_ADAPTER_FOLDER}")
target_link_libraries(gctrail PRIVATE gctrail_read_static gctrail_static
    PkgConfig::GLIB PkgConfig::JSON_C PkgConfig::LIBDW m)
gct_strict(gctrail)
include(present/html/page.cmake)
include(present/export/export.cmake)
