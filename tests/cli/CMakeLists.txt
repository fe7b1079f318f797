# Registers the command-line tests. Each pytest file is one ctest test, which shows as skipped if
# every test in the file was skipped.
find_program(GCT_PYTEST pytest-3)
if(NOT GCT_PYTEST)
    message(STATUS "python3-pytest is not installed: building without the command-line tests")
    return()
endif()

add_executable(scripted-events programs/scripted_events.c)
set_target_properties(scripted-events PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(scripted-events PRIVATE gctrail_static Threads::Threads)
target_link_options(scripted-events PRIVATE LINKER:--wrap=clock_gettime,--wrap=uname)
gct_strict(scripted-events)

add_executable(huge-trace programs/huge_trace.c)
set_target_properties(huge-trace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(huge-trace PRIVATE gctrail_static Threads::Threads)

if(MONO_FOUND)
    add_library(followed-native MODULE programs/mono_native.c)
    set_target_properties(followed-native PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_include_directories(followed-native SYSTEM PRIVATE ${MONO_INCLUDE_DIRS})

    add_executable(stale-sequence-points programs/stale_sequence_points.c
        ${PROJECT_SOURCE_DIR}/adapters/common/readable.c)
    set_target_properties(stale-sequence-points PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_include_directories(stale-sequence-points SYSTEM PRIVATE ${MONO_INCLUDE_DIRS})
endif()

foreach(build light heavy)
    add_executable(sgen-calls-${build} programs/sgen_calls.c)
    set_target_properties(sgen-calls-${build} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_link_libraries(sgen-calls-${build} PRIVATE gctrail_shared Threads::Threads)
endforeach()
# Collectors of 2014 were built as C90, so the calls must compile in that dialect.
set_target_properties(sgen-calls-light PROPERTIES C_STANDARD 90)
target_compile_definitions(sgen-calls-heavy PRIVATE SGEN_HEAVY_BINARY_PROTOCOL)

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME_WE)
    string(REPLACE test_ cli_ name ${name})
    add_test(NAME ${name} COMMAND ${GCT_PYTEST} -q -ra -p no:cacheprovider ${file})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT
        "PYTHONDONTWRITEBYTECODE=1;GCT_BUILD=${PROJECT_BINARY_DIR};GCT_SANITIZE=${GCT_SANITIZE}")
endforeach()
