# Builds the tests of the recorder, which run it in real host processes.
add_library(recorder_harness OBJECT burn.c followed.c hooks.c host.c numbered.c)
target_link_libraries(recorder_harness PUBLIC gct_test_support m)
foreach(function gct_write_at gct_read_at gct_futex_wait gct_futex_wake_all
        gct_ring_view_set_head mremap)
    target_link_options(recorder_harness INTERFACE LINKER:--wrap=${function})
endforeach()

function(recorder_test name)
    gct_test(recorder_${name} test_${name}.c ${ARGN})
    target_link_libraries(test_recorder_${name} PRIVATE recorder_harness)
endfunction()

foreach(name calls controls cpu follow follow_limit footprint full limit order output signals
        suspend walk)
    recorder_test(${name} CONCURRENT)
endforeach()
foreach(name bus_errors cpu_guest cpu_ticks crowds declared fork guest kill limit_snapshots linking
        namespaces no_objects ring_check sample settings snapshots)
    recorder_test(${name})
endforeach()
target_link_options(test_recorder_walk PRIVATE LINKER:--wrap=gct_map_memory)
gct_test(recorder_notes test_notes.c ${PROJECT_SOURCE_DIR}/src/cli/record/notes.c)
recorder_test(ending)
recorder_test(snapshot_pacing)
recorder_test(plain_copies)
recorder_test(save)
add_dependencies(test_recorder_save gctrail)
target_compile_definitions(test_recorder_save PRIVATE GCTRAIL="$<TARGET_FILE:gctrail>")
recorder_test(tail)
if(GCT_SANITIZE)
    target_compile_definitions(recorder_harness PUBLIC GCT_TEST_SANITIZED)
else()
    # This test limits the address space, and a sanitizer needs terabytes of it.
    recorder_test(resource_limits)
    # This test single-steps the released code, to which a sanitizer would add many instructions.
    recorder_test(every_step)
    target_link_options(test_recorder_every_step PRIVATE LINKER:--wrap=clock_gettime)
endif()

enable_language(CXX)
add_subdirectory(native)

function(cxx_host name library)
    string(TOLOWER ${name} target)
    add_executable(${target} cxx_host.cpp)
    set_target_properties(${target} PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wshadow
        $<$<BOOL:${GCT_WERROR}>:-Werror>)
    target_link_libraries(${target} PRIVATE ${library} Threads::Threads)
    add_dependencies(test_recorder_linking ${target})
    target_compile_definitions(test_recorder_linking PRIVATE ${name}="$<TARGET_FILE:${target}>")
endfunction()
cxx_host(CXX_HOST_STATIC gctrail_static)
cxx_host(CXX_HOST_SHARED gctrail_shared)
cxx_host(CXX_HOST_NO_OBJECTS gctrail_shared)
target_compile_definitions(cxx_host_no_objects PRIVATE GCT_NO_OBJECT_EVENTS)
target_compile_definitions(test_recorder_linking PRIVATE
    SHARED_LIBRARY="$<TARGET_FILE:gctrail_shared>" STATIC_LIBRARY="$<TARGET_FILE:gctrail_static>")

add_executable(c89_host c89_host.c)
set_target_properties(c89_host PROPERTIES C_STANDARD 90 C_EXTENSIONS ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_options(c89_host PRIVATE -Wall -Wextra $<$<BOOL:${GCT_WERROR}>:-Werror>)
target_link_libraries(c89_host PRIVATE gctrail_shared)
add_dependencies(test_recorder_linking c89_host)
target_compile_definitions(test_recorder_linking PRIVATE C89_HOST="$<TARGET_FILE:c89_host>")
