# The three libraries (recorder, reader and analyses) and the gctrail program.
function(gct_objects name)
    add_library(${name} OBJECT ${ARGN})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include
        ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ${XXHASH_INCLUDE_DIRS})
    target_link_libraries(${name} PUBLIC PkgConfig::ZSTD)
    gct_strict(${name})
endfunction()

# Sets <variable> to the sources that match, in subfolders too, so that a new file needs no line
# here.
macro(gct_sources variable)
    file(GLOB_RECURSE ${variable} CONFIGURE_DEPENDS ${ARGN})
endmacro()

# Makes lib<file>.a as the target <name>_static, and lib<file>.so as <name>_shared. The further
# arguments are the pkg-config modules that it uses. Once installed it names their libraries
# plainly, so that its users need not find them.
function(gct_library name file objects)
    foreach(kind STATIC SHARED)
        string(TOLOWER ${name}_${kind} target)
        add_library(${target} ${kind} $<TARGET_OBJECTS:gct_common> $<TARGET_OBJECTS:${objects}>)
        set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file}
            VERSION ${PROJECT_VERSION} SOVERSION 0 GCT_MODULES "${ARGN}")
        target_include_directories(${target} PUBLIC
            $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
        foreach(module IN LISTS ARGN)
            list(TRANSFORM ${module}_LIBRARIES REPLACE ".+" "$<INSTALL_INTERFACE:\\0>"
                OUTPUT_VARIABLE installed)
            target_link_libraries(${target} PRIVATE
                $<BUILD_INTERFACE:PkgConfig::${module}> ${installed})
        endforeach()
        target_link_libraries(${target} PRIVATE
            $<BUILD_INTERFACE:Threads::Threads> $<INSTALL_INTERFACE:pthread>)
    endforeach()
endfunction()

# What the recorder and the reader share. It needs only libc and zstd.
gct_sources(common_sources container/*.c event/*.c)
gct_objects(gct_common ${common_sources} base/words.c)

gct_sources(record_sources control/*.c record/*.c)
gct_objects(gct_record ${record_sources} base/units.c)
gct_library(gctrail gctrail gct_record ZSTD)
# The drain must never enter the dynamic linker, and its code must outlive a dlclose.
set(GCT_RECORDER_LINK_OPTIONS LINKER:-z,now LINKER:-z,nodelete)
set(GCT_RECORDER_LINK_OPTIONS ${GCT_RECORDER_LINK_OPTIONS} PARENT_SCOPE)
target_link_options(gctrail_shared PRIVATE ${GCT_RECORDER_LINK_OPTIONS})

gct_sources(read_sources read/*.c)
gct_objects(gct_read ${read_sources})
target_link_libraries(gct_read PRIVATE PkgConfig::GLIB PkgConfig::ZLIB)
gct_library(gctrail_read gctrail-read gct_read ZSTD GLIB ZLIB)

# The analyses and their reports, as a library that the program and the unit tests link.
gct_sources(analysis_sources analyze/*.c report/*.c runtime/*.c symbols/*.c trace/*.c)
add_library(gct_analysis STATIC ${analysis_sources} base/arrays.c base/numbering.c
    base/word_list.c)
target_include_directories(gct_analysis PUBLIC .)
target_link_libraries(gct_analysis PUBLIC gctrail_read_static PkgConfig::GLIB PkgConfig::LIBDW m)
gct_strict(gct_analysis)

gct_sources(program_sources cli/*.c compat/*.c output/*.c)
add_executable(gctrail main.c ${program_sources})
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
    OUTPUT_VARIABLE up_to_prefix)
target_compile_definitions(gctrail PRIVATE GCT_ADAPTER_FOLDER="${GCT_ADAPTER_FOLDER}"
    GCT_INSTALLED_ADAPTERS="${up_to_prefix}/${GCT_ADAPTER_FOLDER}")
target_link_libraries(gctrail PRIVATE gct_analysis gctrail_static PkgConfig::JSON_C
    PkgConfig::NCURSES)
gct_strict(gctrail)
include(output/html/page.cmake)
include(output/export/export.cmake)
