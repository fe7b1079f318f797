# Builds the program that records the large snapshots of tests/cli/test_heap_large.py.
add_executable(large-snapshot large_snapshot.c)
set_target_properties(large-snapshot PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(large-snapshot PRIVATE gctrail_static Threads::Threads)
gct_strict(large-snapshot)
