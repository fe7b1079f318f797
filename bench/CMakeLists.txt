# Builds the programs that the benchmarks measure. A peer is a way of recording events that we
# compare: gctrail itself, another tracer, or a baseline. Each peer gets its own program.
find_program(BARECTF barectf REQUIRED)
pkg_check_modules(LTTNG_UST REQUIRED IMPORTED_TARGET lttng-ust>=2.13)

add_custom_target(bench)
add_dependencies(bench example-collector)

function(gct_bench_program name)
    add_executable(bench-${name} ${ARGN})
    set_target_properties(bench-${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_include_directories(bench-${name} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
    gct_strict(bench-${name})
    add_dependencies(bench bench-${name})
endfunction()

function(gct_bench_peer name source)
    gct_bench_program(${name} driver/driver.c ${source})
    target_link_libraries(bench-${name} PRIVATE Threads::Threads ${ARGN})
    # A loop of a few instructions can take twice as long if it straddles a cache line.
    target_compile_options(bench-${name} PRIVATE -falign-loops=64)
endfunction()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/barectf)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/barectf.c ${generated}/barectf.h
    COMMAND ${BARECTF} generate ${CMAKE_CURRENT_SOURCE_DIR}/peers/barectf.yaml
    WORKING_DIRECTORY ${generated}
    DEPENDS peers/barectf.yaml)
add_library(barectf_tracer OBJECT ${generated}/barectf.c)
target_include_directories(barectf_tracer SYSTEM PUBLIC ${generated})
target_compile_options(barectf_tracer PUBLIC -flto)
target_link_options(barectf_tracer PUBLIC -flto)

gct_bench_peer(none peers/none.c)
gct_bench_peer(bare peers/bare.c)
gct_bench_peer(gctrail peers/gctrail.c gctrail_shared)
gct_bench_peer(barectf peers/barectf_platform.c barectf_tracer)
gct_bench_peer(lttng peers/lttng.c PkgConfig::LTTNG_UST)
gct_bench_peer(shared-buffer peers/shared_buffer.c)

gct_bench_program(trace driver/trace_tool.c)
target_link_libraries(bench-trace PRIVATE gctrail_read_static)

gct_bench_program(trees-malloc boehm/trees.c)
gct_bench_program(trees-libgc boehm/trees.c)
target_compile_definitions(bench-trees-libgc PRIVATE WITH_LIBGC)
target_link_libraries(bench-trees-libgc PRIVATE gc)

gct_bench_program(requests boehm/requests.c)
target_link_libraries(bench-requests PRIVATE gc)

gct_bench_program(live-heap following/live_heap.c)
target_link_libraries(bench-live-heap PRIVATE gc)

# The peer for following samples: an adapter's own object files, except that `source` takes the
# place of allocations.c.
function(gct_bench_adapter adapter source)
    if(NOT TARGET ${adapter})
        return()
    endif()
    set(peer bench-${adapter})
    add_library(${peer} MODULE ${source}
        "$<FILTER:$<TARGET_OBJECTS:${adapter}>,EXCLUDE,/allocations[.]c[.]o$>")
    set_target_properties(${peer} PROPERTIES OUTPUT_NAME ${adapter}
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/not-following)
    foreach(property LINK_LIBRARIES LINK_OPTIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
        get_property(value TARGET ${adapter} PROPERTY ${property})
        set_property(TARGET ${peer} PROPERTY ${property} "${value}")
    endforeach()
    target_include_directories(${peer} SYSTEM PRIVATE ${ARGN})
    # If a function is renamed, the macro that removes its calls must not quietly stop doing so.
    target_compile_options(${peer} PRIVATE -Werror=unused-macros)
    add_dependencies(${peer} ${adapter})
    add_dependencies(bench ${peer})
endfunction()

gct_bench_adapter(gctrail-boehm-adapter following/boehm_peer.c ${BOEHM_INCLUDE_DIRS})
gct_bench_adapter(mono-profiler-gctrail following/mono_peer.c ${MONO_INCLUDE_DIRS})
