# Builds the test that runs the example collector and checks its trace.
gct_test(example CONCURRENT test_example.c)
add_dependencies(test_example example-collector)
target_compile_definitions(test_example PRIVATE
    EXAMPLE_COLLECTOR="$<TARGET_FILE:example-collector>")
