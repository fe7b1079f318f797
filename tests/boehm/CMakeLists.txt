# Builds the programs that tests/cli/test_boehm*.py record. They imitate other people's programs, so
# they get no sanitizer and are compiled in the same way in every kind of build.
if(NOT TARGET gctrail-boehm)
    return()
endif()
enable_language(CXX)
set(folder ${PROJECT_BINARY_DIR}/tests/boehm)

function(boehm_target name)
    set_target_properties(boehm-${name} PROPERTIES OUTPUT_NAME ${name} PREFIX ""
        RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder})
    target_compile_options(boehm-${name} PRIVATE -O2 -g -fno-sanitize=all -Wall -Wextra)
    target_link_options(boehm-${name} PRIVATE -fno-sanitize=all LINKER:--build-id)
    target_include_directories(boehm-${name} SYSTEM PRIVATE ${BOEHM_INCLUDE_DIRS})
    target_link_libraries(boehm-${name} PRIVATE ${ARGN} Threads::Threads)
    add_dependencies(boehm-programs boehm-${name})
endfunction()

add_custom_target(boehm-programs)
foreach(name sites habits holders indexes oddities turmoil roots entries crowded refusal shifting
        increments triggers occupancy)
    add_executable(boehm-${name} ${name}.c)
    boehm_target(${name} ${BOEHM_LINK_LIBRARIES})
endforeach()

# libgc-newer makes the installed libgc look like 8.3, and entries-newer uses both libraries.
add_library(boehm-libgc-newer SHARED newer.c)
set_target_properties(boehm-libgc-newer PROPERTIES C_VISIBILITY_PRESET default)
boehm_target(libgc-newer ${BOEHM_LINK_LIBRARIES})
add_executable(boehm-entries-newer entries.c)
target_link_options(boehm-entries-newer PRIVATE LINKER:--no-as-needed)
boehm_target(entries-newer boehm-libgc-newer ${BOEHM_LINK_LIBRARIES})

add_executable(boehm-shapes shapes.cpp)
boehm_target(shapes ${BOEHM_LINK_LIBRARIES})

# The host has no libgc of its own. Its plugins differ only in their names.
add_executable(boehm-host host.c)
boehm_target(host ${CMAKE_DL_LIBS})
foreach(name red tan)
    add_library(boehm-${name} MODULE plugin.c)
    target_compile_definitions(boehm-${name} PRIVATE MAKE=make_${name} KEPT=kept_${name})
    boehm_target(${name} ${BOEHM_LINK_LIBRARIES})
endforeach()

# This library is not libgc, but it exports one of libgc's function names.
add_library(boehm-namesake MODULE namesake.c)
boehm_target(namesake)
