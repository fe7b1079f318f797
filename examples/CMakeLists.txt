# Builds the example collector, and a copy of it with bugs for `gctrail check` to find.
add_executable(example-collector
    collector/barrier.c
    collector/collect.c
    collector/heap.c
    collector/large_space.c
    collector/main.c
    collector/nursery.c
    collector/old_space.c
    collector/recording.c
    collector/threads.c
    collector/values.c
    collector/workload.c)
target_link_libraries(example-collector PRIVATE gctrail_static Threads::Threads)
gct_strict(example-collector)
add_subdirectory(faulty)
