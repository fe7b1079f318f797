# Builds the fuzzing harness. It links gctrail's own objects, so that a trial runs a command as main
# would.
get_target_property(program_libraries gctrail LINK_LIBRARIES)
add_library(fuzz_trial STATIC events_shape.c file_shapes.c trial.c
    "$<FILTER:$<TARGET_OBJECTS:gctrail>,EXCLUDE,/main[.]c>")
add_dependencies(fuzz_trial gctrail)
target_include_directories(fuzz_trial PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_trial PUBLIC ${program_libraries} PkgConfig::ZSTD)

add_executable(make-seeds make_seeds.c)
target_link_libraries(make-seeds PRIVATE fuzz_trial)
set_target_properties(make-seeds PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# Every build compiles the entry point, but only the build of run.sh has libFuzzer to link it with.
add_library(fuzzer_entry OBJECT fuzzer.c)
target_link_libraries(fuzzer_entry PUBLIC fuzz_trial)
if(CMAKE_C_FLAGS MATCHES fuzzer-no-link)
    add_executable(fuzzer)
    target_link_libraries(fuzzer PRIVATE fuzzer_entry)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()

gct_test(fuzz_replay test_replay.c)
target_link_libraries(test_fuzz_replay PRIVATE fuzz_trial)
target_compile_definitions(test_fuzz_replay PRIVATE
    FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
