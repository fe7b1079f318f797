# Builds the tests of the file formats and their readers.
set(fixtures ${PROJECT_SOURCE_DIR}/tests/fixtures/gct)

add_library(format_harness STATIC anatomy.c craft.c outcome.c random_trace.c workload.c)
target_link_libraries(format_harness PUBLIC gct_test_support PkgConfig::ZSTD PkgConfig::ZLIB)

foreach(name columns damage filters fixtures header_fields input later_releases malformed
        round_trip vocabulary)
    gct_test(format_${name} test_${name}.c)
    target_link_libraries(test_format_${name} PRIVATE format_harness)
endforeach()
target_compile_definitions(test_format_fixtures PRIVATE FIXTURES="${fixtures}")

gct_test(format_mlpd test_mlpd.c)
target_link_libraries(test_format_mlpd PRIVATE format_harness)
target_compile_definitions(test_format_mlpd PRIVATE
    FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures/mlpd")
# Only the tests of long files use threads, so only they run under TSan.
add_test(NAME format_mlpd_threads COMMAND test_format_mlpd test_a_long_file_*)
set_tests_properties(format_mlpd_threads PROPERTIES LABELS concurrent TIMEOUT 300)
add_dependencies(concurrent_tests test_format_mlpd)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    gct_test(format_mlpd_vectors test_mlpd_vectors.c)
    target_link_libraries(test_format_mlpd_vectors PRIVATE format_harness)
    target_link_options(test_format_mlpd_vectors PRIVATE
        LINKER:--wrap=gct_mlpd_processor_suits_vectors)
    target_compile_definitions(test_format_mlpd_vectors PRIVATE
        FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures/mlpd")
endif()

add_executable(make_fixtures make_fixtures.c)
target_link_libraries(make_fixtures PRIVATE format_harness)

enable_language(CXX)
add_executable(test_format_shared_reader shared_reader.cpp)
target_link_libraries(test_format_shared_reader PRIVATE gctrail_read_shared)
target_compile_options(test_format_shared_reader PRIVATE -std=c++11 -Wall -Wextra -Wpedantic -Werror)
add_test(NAME format_shared_reader COMMAND test_format_shared_reader ${fixtures}/closed.gct.zst)

set_target_properties(make_fixtures test_format_shared_reader PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
