# Defines what the C tests share. Each folder below adds its own tests.
add_custom_target(concurrent_tests)

# Adds a cmocka test program, linked to both static libraries. A test marked CONCURRENT also runs
# under TSan.
function(gct_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "CONCURRENT" "" "")
    add_executable(test_${name} ${test_UNPARSED_ARGUMENTS})
    set_target_properties(test_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_link_libraries(test_${name} PRIVATE gct_test_support)
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 300)
    if(test_CONCURRENT)
        set_tests_properties(${name} PROPERTIES LABELS concurrent)
        add_dependencies(concurrent_tests test_${name})
    endif()
endfunction()

add_library(gct_test_support STATIC support/support.c)
target_include_directories(gct_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gct_test_support PUBLIC gctrail_static gctrail_read_static
    PkgConfig::CMOCKA PkgConfig::GLIB Threads::Threads)

add_subdirectory(analysis)
add_subdirectory(boehm)
add_subdirectory(cli)
add_subdirectory(collectors)
add_subdirectory(example)
add_subdirectory(format)
add_subdirectory(fuzz)
add_subdirectory(recorder)
add_subdirectory(snapshot)
