# Builds the small collectors with seeded bugs that tests/cli/test_check_collectors.py records.
add_executable(seeded-collectors
    audit.c
    bugs.c
    cheney.c
    counting.c
    incremental.c
    log.c
    main.c
    malloc_heap.c
    mark_sweep.c
    mutator.c
    object.c
    promoting.c
    sliding.c
    snapshot.c
    sticky.c
    tracer.c)
set_target_properties(seeded-collectors PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(seeded-collectors PRIVATE gctrail_static Threads::Threads)
gct_strict(seeded-collectors)
